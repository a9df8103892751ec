"""Says whether a change helped, from the difference that it made in each of some cases."""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

Verdict = Literal["better", "worse", "unclear"]

# Even if every case changes in the same direction, fewer than this could be chance.
FEWEST_CASES = 6
# A smaller difference than this is not worth looking for.
SMALLEST_SOUGHT = 0.05
# The normal quantiles for a 95% interval and for an 80% chance of a verdict, added.
_TO_SEE = 1.960 + 0.842


class Comparison(NamedTuple):
    difference: float
    low: float
    high: float
    # About how many cases would probably give a verdict. None if there is one.
    cases_needed: int | None

    @property
    def verdict(self) -> Verdict:
        return "better" if self.low > 0 else "worse" if self.high < 0 else "unclear"


def compare(differences: Sequence[float]) -> Comparison:
    """A 95% interval for the mean of the differences, each of which is from -1 to 1.

    It is Student's paired interval, with one imaginary case that got better and one that got
    worse. Without them a few cases that agree would have no spread, and so would seem certain.
    """
    count, padded = len(differences), [*differences, 1, -1]
    mean, centre = math.fsum(differences) / count, math.fsum(padded) / len(padded)
    variance = math.fsum((each - centre) ** 2 for each in padded) / (len(padded) - 1)
    margin = t_quantile(count - 1) * math.sqrt(variance / len(padded))
    low, high = max(centre - margin, -1), min(centre + margin, 1)
    if low > 0 or high < 0:
        return Comparison(mean, low, high, None)
    needed = math.ceil(_TO_SEE**2 * variance / max(abs(mean), SMALLEST_SOUGHT) ** 2)
    rounded = round(needed, 2 - len(str(needed)))
    return Comparison(mean, low, high, max(rounded, count + 1, FEWEST_CASES))


@lru_cache(maxsize=64)
def t_quantile(degrees: int) -> float:
    """The distance from zero that holds 95% of Student's t distribution."""
    if not degrees:
        return math.inf
    low, high = 0.0, math.pi / 2
    for _ in range(50):
        angle = (low + high) / 2
        low, high = (angle, high) if _share_within(angle, degrees) < 0.95 else (low, angle)
    return math.sqrt(degrees) * math.tan(low)


def _share_within(angle: float, degrees: int) -> float:
    """P(|T| < sqrt(degrees) * tan(angle)), by the finite series for whole degrees of freedom."""
    is_odd = degrees % 2
    term, total = math.cos(angle) if is_odd else 1.0, 0.0
    for power in range(is_odd, degrees - 1, 2):
        total += term
        term *= math.cos(angle) ** 2 * (power + 1) / (power + 2)
    series = math.sin(angle) * total
    return (angle + series) * 2 / math.pi if is_odd else series
