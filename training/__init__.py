"""Training runs, comparisons, reports and benchmark sweeps, from Python and as the ``blackjack`` command."""

from typing import TYPE_CHECKING

from blackjack_env.kit.basics import lazily

__all__ = ["Run", "report", "train"]

if TYPE_CHECKING:
    from blackjack_env.training.launch import train
    from blackjack_env.training.reports.pages import report
    from blackjack_env.training.runs import Run
else:
    __getattr__ = lazily(__name__, {"Run": "runs", "report": "reports.pages", "train": "launch"})
