"""A page's work is bounded for any content, and so is that of the command's diff."""

import pytest

from tests.support.visitor import Visitor

ITEM = "type=agents&space=organization&name=large"


def save(world, *texts):
    world.put(
        "large", components=[{"key": f"c{n}", "instructions": t} for n, t in enumerate(texts)]
    )


@pytest.mark.thorough
@pytest.mark.parametrize("end", ["\n", "\r"])
def test_tables_that_would_be_filled_with_cells_stay_text(world, end):
    def table(size):
        return end.join(["|a" * size + "|", "|-" * size + "|", *["a"] * size])

    save(world, table(3), *[table(250)] * 16)
    page = Visitor(world).get(f"item?{ITEM}&view=formatted").text
    assert (page.count("<td>"), page.count("|a" * 250)) == (9, 16)


@pytest.mark.thorough
def test_texts_that_are_hard_to_match_are_compared(world, cli):
    save(world, *["a\n" * 5000] * 20)
    save(world, *["a\nb\n" * 99] * 20)
    assert Visitor(world).get(f"item/history?{ITEM}").text.count('class="changed"') >= 20
    lines = cli("agents", "diff", "large", "--account", "example").out.splitlines()
    assert lines.count("+b") == 20 * 99
