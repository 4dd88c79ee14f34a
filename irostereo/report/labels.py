"""Classes as people read them: column by column, and in words."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from irostereo.data.task import Task
from irostereo.data.truth import SEPARATOR, Label


class Choice(NamedTuple):
    """One label column's values, for an author whose earlier columns are settled."""

    column: str
    among: str
    """The earlier columns' values in words; empty for the first."""
    probabilities: list[tuple[str, float]]
    """Of each value that can follow the earlier columns. The answer leads, then the likeliest."""


def _open_columns(task: Task, label: Label) -> Iterator[tuple[int, list[Label]]]:
    """Each column that those before it leave open, with the classes that are still possible."""
    for at in range(len(task.columns)):
        possible = [other for other in task.classes if other[:at] == label[:at]]
        if len({other[at] for other in possible}) > 1:
            yield at, possible


def is_open(task: Task, label: Label, column: int) -> bool:
    """Whether the earlier columns leave this one a choice. A bot's gender is always `bot`."""
    return column in dict(_open_columns(task, label))


def in_words(task: Task, label: Label) -> str:
    """`human, male`, and `bot` for `bot:::bot`. The label may stop short of the last column."""
    return ", ".join(label[at] for at, _ in _open_columns(task, label) if at < len(label))


def choices(task: Task, label: Label, probabilities: Mapping[str, float]) -> list[Choice]:
    """An answer taken apart, so that its columns' probabilities multiply to the class's own."""
    result = []
    for at, possible in _open_columns(task, label):
        mass = dict.fromkeys((other[at] for other in possible), 0.0)
        for other in possible:
            mass[other[at]] += probabilities[SEPARATOR.join(other)]
        total = sum(mass.values()) or 1
        order = sorted(mass, key=lambda value: (value != label[at], -mass[value]))
        shares = [(value, round(mass[value] / total, 6)) for value in order]
        result.append(Choice(task.columns[at], in_words(task, label[:at]), shares))
    return result
