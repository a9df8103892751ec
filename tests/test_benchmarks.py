"""The benchmarks' own arithmetic. No test here holds a time to a target."""

from random import Random

import pytest

from benchmarks import table
from benchmarks.ratios import Ratio, in_turns, paired
from benchmarks.table import Row


@pytest.mark.parametrize(
    ("turns", "low", "high"), [(6, 1, 6), (10, 2, 9), (20, 6, 15), (40, 14, 27)]
)
def test_the_interval_has_the_ranks_of_the_sign_test(turns, low, high):
    assert paired(range(1, turns + 1), [1] * turns) == ((turns + 1) / 2, low, high)


def test_the_interval_holds_the_true_ratio_while_the_machine_changes_speed():
    dice, held, widths = Random(1), 0, []
    for _ in range(400):
        speeds = [dice.uniform(1, 3) for _ in range(21)]
        ours, theirs = (
            [s * dice.lognormvariate(0, 0.05) * work for s in speeds] for work in (6, 5)
        )
        ratio = paired(ours, theirs)
        held += ratio.low <= 1.2 <= ratio.high
        widths.append(ratio.high - ratio.low)
    assert 0.95 * 400 <= held < 400
    assert max(widths) < 0.25


def test_too_few_turns_meet_no_target():
    assert Row("Start", paired([1] * 5, [2] * 5), 1).verdict == "MISSED"
    assert Row("Start", paired([1] * 6, [2] * 6), 1).verdict == "met"


@pytest.mark.parametrize(
    ("result", "verdict"),
    [
        (Ratio(0.9, 0.8, 1.0), "met"),
        (Ratio(0.9, 0.8, 1.01), "MISSED"),
        (Ratio(1.1, 1.0, 1.2), "MISSED"),
        (Ratio(1.1, 1.01, 1.2), "MISSED"),
        (1, "met"),
        (1.001, "MISSED"),
    ],
)
def test_a_target_is_met_only_by_the_whole_interval(result, verdict):
    row = Row("Start", result, 1)
    assert (row.verdict, table.all_met([row])) == (verdict, verdict == "met")


def test_each_turn_takes_every_measure_in_an_order_of_its_own():
    order = []
    samples = in_turns({name: lambda n=name: order.append(n) or n for name in "abc"}, 8)
    turns = {"".join(order[start : start + 3]) for start in range(0, 24, 3)}
    assert samples == {name: [name] * 8 for name in "abc"}
    assert len(turns) > 2
    assert {"".join(sorted(turn)) for turn in turns} == {"abc"}


def test_figures_replace_their_own_table_and_no_other(tmp_path):
    other = "| Measure | Result |\n|---|---:|\n| Size | 3 |\n\n"
    (page := tmp_path / "page.md").write_text(other + other.replace("Size", "Start") + "End\n")
    table.write(page, [Row("Start", Ratio(1.1, 1.05, 1.12), 1.15), Row("Bytes", 1200)])
    rows = "| Start | 1.10 | 1.05 to 1.12 | at most 1.15: met |\n| Bytes | 1,200 | | |\n"
    assert page.read_text() == other + table.HEADING + rows + "\nEnd\n"
    with pytest.raises(SystemExit, match="no table"):
        table.write(page, [Row("Memory", 1)])
