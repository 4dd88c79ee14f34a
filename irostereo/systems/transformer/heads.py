"""Starts a member from a head that has already learnt irony, as the winners' code does."""

from collections.abc import Mapping
from pathlib import Path

from safetensors import safe_open
from torch import Tensor

from irostereo.data.task import Task
from irostereo.systems.transformer.networks import SegmentClassifier

Head = Mapping[str, Tensor]
"""The `dense` and `output` layers of a classifier whose second output means "ironic"."""


def saved_head(path: Path) -> Head:
    with safe_open(path, "pt") as saved:
        names = [name for name in saved.keys() if not name.startswith("top.")]  # noqa: SIM118
        return {name: saved.get_tensor(name) for name in names}


def in_class_order(head: Head, task: Task, positive_label: str) -> Head:
    """The output layer is left out where the task's classes are not those two."""
    if len(task.classes) != 2 or positive_label not in task.class_names:
        return {name: weight for name, weight in head.items() if name.startswith("dense.")}
    is_swapped = task.class_names[0] == positive_label
    return {
        name: weight.flip(0) if is_swapped and name.startswith("output.") else weight
        for name, weight in head.items()
    }


def start_from(model: SegmentClassifier, head: Head) -> None:
    present = model.state_dict()
    for name, weight in head.items():
        if weight.shape == present[name].shape:
            present[name].copy_(weight)
