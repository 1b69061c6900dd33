"""The rows of ``results.csv``, which is also the form in which our agents' results ship."""

import csv
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, field_validator

from blackjack_env.training.benchmark.suite import VERSION
from blackjack_env.training.files import write_csv

SHIPPED = Path(__file__).with_name(f"results-v{VERSION}.csv")
Standing = Literal["ranked", "reference", "unranked"]


class Row(BaseModel, frozen=True, ser_json_inf_nan="constants"):
    """One score of one trial."""

    suite: str
    task: str
    agent: str
    seed: int
    budget: int  # the steps allowed so far
    steps: int  # those counted
    metric: str
    value: float
    standard_error: float
    train_seconds: float
    standing: Standing = "ranked"
    reason: str = ""  # why it is not ranked
    code: str = ""  # a digest of all that made it

    @field_validator("agent")
    @classmethod
    def _as_named(cls, agent: str) -> str:
        """Without the quote that keeps a spreadsheet from running it."""
        return re.sub(r"^'(?=[=+@-])", "", agent)

    @property
    def trial(self) -> tuple[str, str, int]:
        return self.task, self.agent, self.seed


def read_rows(path: Path) -> list[Row]:
    with suppress(ValueError, csv.Error), path.open(encoding="utf-8", newline="") as file:
        reader = csv.DictReader(file)
        if reader.fieldnames == list(Row.model_fields):
            return [Row.model_validate(row) for row in reader]
    raise ValueError(f"{path} exists and is not a table of benchmark v{VERSION}, so it will not be replaced")


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    write_csv(path, list(Row.model_fields), (row.model_dump() for row in rows))


def shipped(suite: str) -> list[Row]:
    """Our agents' results. Of a trial that was run again after an edit, only the last counts."""
    rows = [row for row in read_rows(SHIPPED) if row.suite == suite]
    last = {row.trial: row.code for row in rows}
    return [row for row in rows if row.code == last[row.trial]]
