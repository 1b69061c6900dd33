"""What a sweep writes for people: a page, a figure and tables."""

from pathlib import Path

from blackjack_env.kit.basics import write_atomically
from blackjack_env.training.benchmark.boards import Board
from blackjack_env.training.benchmark.trials import Trial
from blackjack_env.training.reports.pages import require_ours, write_page
from blackjack_env.training.reports.sweep_figure import pictures
from blackjack_env.training.reports.sweep_tables import as_latex, as_markdown

REPORT, FIGURE, LATEX, MARKDOWN = "report.html", "figure.pdf", "table.tex", "table.md"
_MARK = "Written by blackjack benchmark, which will replace it: edit a copy."


def require_all_ours(folder: Path) -> None:
    if (folder / REPORT).exists():
        require_ours(folder / REPORT)
    for path in (folder / name for name in (FIGURE, LATEX, MARKDOWN)):
        if path.exists() and not (path.is_file() and _MARK.encode() in path.read_bytes()):
            raise ValueError(f"{path} exists and is not the benchmark's, so it will not be replaced")


def write_sweep(folder: Path, boards: list[Board], failures: list[tuple[Trial, str]]) -> None:
    require_all_ours(folder)
    picture, pdf = pictures(boards, _MARK)
    write_page(
        folder / REPORT, "sweep.html", suite=boards[0].task.suite, boards=boards, picture=picture, failures=failures
    )
    write_atomically(folder / FIGURE, pdf)
    needs = r"% It needs \usepackage{adjustbox, booktabs}."
    write_atomically(folder / LATEX, f"% {_MARK}\n{needs}\n{as_latex(boards)}".encode())
    write_atomically(folder / MARKDOWN, f"<!-- {_MARK} -->\n\n{as_markdown(boards)}".encode())
