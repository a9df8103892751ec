"""Simulates evaluations, to see how often a verdict is false and how many cases a true one takes.

Run it with `uv run python -m benchmarks.verdicts`. It is seeded, so it always prints the same.
"""

from collections import Counter
from random import Random

from apistash.analysis.paired import compare

SIZES = [
    step * scale // 10
    for scale in (10, 100, 1000)
    for step in (10, 12, 15, 20, 25, 30, 40, 50, 60, 80)
]


def share_of_verdicts(
    cases: int, repeats: int, gain: float, evaluations: int, spread: float = 0
) -> tuple[float, float]:
    """The shares of evaluations that say better and worse, when the true difference is `gain`.

    A case's chance of passing is drawn evenly from all that leave room for its change. With a
    `spread`, each case gains that much more or that much less.
    """
    random, verdicts = Random(f"{cases} {repeats} {gain} {spread}").random, Counter[str]()

    def difference() -> float:
        change = gain + (spread if random() < 0.5 else -spread)
        before = random() * (1 - abs(change)) + max(-change, 0)
        after = before + change
        return sum([(random() < after) - (random() < before) for _ in range(repeats)]) / repeats

    for _ in range(evaluations):
        verdicts[compare([difference() for _ in range(cases)]).verdict] += 1
    return verdicts["better"] / evaluations, verdicts["worse"] / evaluations


def cases_to_see(gain: float, repeats: int) -> int:
    """The fewest with which four evaluations in five say better."""
    return next(n for n in SIZES if share_of_verdicts(n, repeats, gain, 1000)[0] >= 0.8)


def main() -> None:
    print("False verdicts, with 5, 20 and 100 cases")
    for repeats, spread in ((1, 0), (3, 0), (1, 0.3), (3, 0.3)):
        shares = (sum(share_of_verdicts(n, repeats, 0, 10_000, spread)) for n in (5, 20, 100))
        print(f"  repeats {repeats}, spread {spread}:", *(f"{each:.1%}" for each in shares))
    print("Cases that it takes to see 5, 15 and 30 points")
    for repeats in (1, 3):
        print(f"  repeats {repeats}:", *(cases_to_see(g, repeats) for g in (0.05, 0.15, 0.3)))


if __name__ == "__main__":
    main()
