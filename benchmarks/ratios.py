"""Compares measures that were taken in turns, and says how sure each ratio is."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from itertools import accumulate
from math import comb, inf
from random import Random
from statistics import median
from typing import NamedTuple, TypeVar

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")

CONFIDENCE = 0.95


class Ratio(NamedTuple):
    value: float
    low: float
    high: float


def in_turns(takes: Mapping[K, Callable[[], V]], turns: int) -> dict[K, list[V]]:
    """Takes each measure once in every turn, so that a slow spell of the machine hits all alike.

    The order within a turn is shuffled, so that no measure always follows the same one.
    """
    dice, samples = Random(0), {name: list[V]() for name in takes}
    for _ in range(turns):
        for name in dice.sample(list(takes), len(takes)):
            samples[name].append(takes[name]())
    return samples


def paired(ours: Sequence[float], theirs: Sequence[float]) -> Ratio:
    """The median of each turn's own ratio, with the sign test's 95% interval for that median.

    That interval assumes nothing about the shape of the noise. It needs at least six turns.
    """
    ratios = sorted(a / b for a, b in zip(ours, theirs, strict=True))
    turns = len(ratios)
    tails = accumulate(comb(turns, below) / 2**turns for below in range(turns))
    rank = sum(tail <= (1 - CONFIDENCE) / 2 for tail in tails)
    low, high = (ratios[rank - 1], ratios[-rank]) if rank else (0, inf)
    return Ratio(median(ratios), low, high)
