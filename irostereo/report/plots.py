"""Axes and series, which `templates/plots.html` draws as SVG."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

_MOST_STEPS = 5


@dataclass(frozen=True)
class Axis:
    """A linear scale from its first tick to its last."""

    title: str
    ticks: Sequence[float]
    is_percent: bool = False

    @classmethod
    def covering(
        cls, title: str, low: float, high: float, least_step: float = 0, is_percent: bool = False
    ) -> Self:
        """With ticks 1, 2 or 5 times a power of ten apart."""
        high = high if high > low else low + 1
        rough = max((high - low) / _MOST_STEPS, least_step)
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough * 0.999)
        first, last = math.floor(round(low / step, 9)), math.ceil(round(high / step, 9))
        return cls(title, [step * at for at in range(first, last + 1)], is_percent)

    def place(self, value: float, length: float) -> float:
        return round(length * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)

    def label(self, tick: float) -> str:
        return f"{tick:.0%}" if self.is_percent else f"{tick:,g}"


class Series(NamedTuple):
    """What has one colour and one entry in the legend."""

    name: str
    colour: int
    points: Sequence[tuple[float, ...]]


class Plot(NamedTuple):
    """The points are x and y, followed by whatever else their marks need."""

    title: str
    x: Axis
    y: Axis
    series: Sequence[Series]
