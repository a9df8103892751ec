"""The geometry of the charts. Templates draw them as SVG, so they need no script."""

from collections.abc import Sequence
from typing import NamedTuple

from apistash.services.usage.models import Period

# In percent of the chart's height. A single load must still show beside thousands.
LEAST_HEIGHT = 1.5


class Column(NamedTuple):
    """In percent of the chart. The part on trial is drawn over the top of the whole."""

    x: float
    width: float
    height: float
    on_trial: float
    label: str
    period: Period


class Chart(NamedTuple):
    top: int
    columns: list[Column]


def over_time(periods: Sequence[Period], by_month: bool) -> Chart:
    top = _round_above(max((period.loads for period in periods), default=0))
    step = 100 / max(len(periods), 1)

    def column(index: int, period: Period) -> Column:
        day = period.start
        return Column(
            x=round(step * (index + 0.12), 2),
            width=round(step * 0.76, 2),
            height=_height(period.loads, top),
            on_trial=_height(period.on_trial, top),
            label=f"{day:%b %Y}" if by_month else f"{day.day} {day:%b}",
            period=period,
        )

    return Chart(top, [column(*each) for each in enumerate(periods)])


def _height(count: int, top: int) -> float:
    return round(max(100 * count / top, LEAST_HEIGHT), 2) if count else 0


def _round_above(most: int) -> int:
    """A round number for the top of the scale, whose half is whole too."""
    unit = 10 ** (len(str(most)) - 1)
    steps = (2, 4, 6, 8, 10) if unit == 1 else (1, 2, 3, 4, 6, 8, 10)
    return int(next(step * unit for step in steps if step * unit >= most))
