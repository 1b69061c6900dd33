"""A sweep's tables for a paper: agents by tasks, as Markdown and as LaTeX."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from blackjack_env.training.benchmark.boards import HEADINGS, Board

_LATEX = {sign: rf"\{sign}" for sign in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "[": "{[}",  # these two would be read as part of the line break before them
    "*": "{*}",
    "±": r"$\pm$",
}


class _Table(NamedTuple):
    caption: str
    tasks: list[str]
    groups: dict[str, dict[str, dict[str, str]]]  # by heading, agent and task

    def rows(self, heading: str) -> list[list[str]]:
        return [[agent, *(cells.get(task, "") for task in self.tasks)] for agent, cells in self.groups[heading].items()]


def _tables(boards: list[Board]) -> Iterator[_Table]:
    """For each unit, the regrets. Then the differences, for each agent that they are taken from."""
    regrets: dict[str, _Table] = {}
    differences: dict[str, _Table] = {}

    def enter(tables: dict[str, _Table], caption: str, task: str, heading: str, agent: str, cell: str) -> None:
        groups = {each: defaultdict[str, dict[str, str]](dict) for each in HEADINGS.values()}
        table = tables.setdefault(caption, _Table(caption, [], dict(groups)))
        table.tasks.extend({task} - set(table.tasks))
        table.groups[heading][agent][task] = cell

    for board in boards:
        task, label = board.task.name, board.task.game.regret_label
        for line in board.lines:
            agent = f"{line.agent} ({line.reason})" if line.reason else line.agent
            enter(regrets, label, task, HEADINGS[line.standing], agent, f"{line.regret}")
            if board.subject and not board.subject.is_shipped and (gap := board.difference(line)):
                enter(differences, f"{label}, minus {board.subject.agent}", task, HEADINGS["ranked"], agent, f"{gap:+}")
    for table in [*regrets.values(), *differences.values()]:
        caption = f"{table.caption} (benchmark {boards[0].task.suite}, with 95% intervals)"
        yield _Table(caption, table.tasks, {heading: agents for heading, agents in table.groups.items() if agents})


def as_markdown(boards: list[Board]) -> str:
    def text(words: str) -> str:
        return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(words.split()))

    def row(cells: list[str]) -> str:
        return f"| {' | '.join(map(text, cells))} |"

    lines = []
    for table in _tables(boards):
        lines += [f"{text(table.caption)}:", "", row(["Agent", *table.tasks]), "|---|" + "--:|" * len(table.tasks)]
        for heading in table.groups:
            if heading != HEADINGS["ranked"]:
                lines.append(f"| **{heading}** |" + " |" * len(table.tasks))
            lines += map(row, table.rows(heading))
        lines.append("")
    return "\n".join(lines)


def as_latex(boards: list[Board]) -> str:
    """It needs the packages ``booktabs`` and ``adjustbox``."""

    def text(words: str) -> str:
        return " ".join(words.split()).translate(str.maketrans(_LATEX))

    def row(cells: list[str]) -> str:
        return " & ".join(re.sub(r"^-(?=\d)", "$-$", text(cell)) for cell in cells) + r" \\"

    lines = []
    for table in _tables(boards):
        lines += [r"\begin{table}", r"\centering", rf"\caption{{{text(table.caption)}}}"]
        lines += [r"\begin{adjustbox}{max width=\linewidth}", rf"\begin{{tabular}}{{l{'r' * len(table.tasks)}}}"]
        lines += [r"\toprule", row(["Agent", *table.tasks])]
        for heading in table.groups:
            lines.append(r"\midrule")
            if heading != HEADINGS["ranked"]:
                lines.append(rf"\emph{{{heading}}} \\")
            lines += map(row, table.rows(heading))
        lines += [r"\bottomrule", r"\end{tabular}", r"\end{adjustbox}", r"\end{table}", ""]
    return "\n".join(lines)
