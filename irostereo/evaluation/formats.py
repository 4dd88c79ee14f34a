"""One table of results as Markdown, CSV or LaTeX. Names and labels stay text in each."""

import csv
import io
from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple

from irostereo.data.problems import printable
from irostereo.report.card import escaped, table
from irostereo.report.scores import spreadsheet_text

Format = Literal["markdown", "csv", "latex"]

_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "#$%&_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        # At the start of a row, these would be read as part of the command before them.
        "[": "{[}",
        "*": "{*}",
    }
)


class Number(NamedTuple):
    """A figure, and the format that it is printed in."""

    value: float
    format: str = ".4f"


Row = Mapping[str, str | Number]
"""Cells by their column's name. A row need not have every column."""


def render(rows: Sequence[Row], format: Format, note: str = "") -> str:
    """`note` follows the table, except in CSV."""
    header = list(dict.fromkeys(name for row in rows for name in row))

    def lines(protect: Callable[[str], str]) -> list[list[str]]:
        def text(cell: str | Number) -> str:
            if isinstance(cell, Number):
                return f"{cell.value:{cell.format}}"
            return protect(printable(cell))

        body = ([text(row.get(name, "")) for name in header] for row in rows)
        return [list(map(text, header)), *body]

    if format == "csv":
        file = io.StringIO()
        csv.writer(file, lineterminator="\n").writerows(lines(spreadsheet_text))
        return file.getvalue().removesuffix("\n")
    if format == "markdown":
        first, *others = lines(escaped)
        return f"{table(first, others)}\n\n{note}".rstrip()
    is_figure = (any(isinstance(row.get(name), Number) for row in rows) for name in header)
    alignment = "".join("r" if right else "l" for right in is_figure)
    top, *body = (" & ".join(line) + r" \\" for line in lines(lambda text: text.translate(_LATEX)))
    return "\n".join(
        [
            *(f"% {line}" for line in note.splitlines()),
            rf"\begin{{tabular}}{{{alignment}}}",
            *(r"\hline", top, r"\hline", *body, r"\hline"),
            r"\end{tabular}",
        ]
    )
