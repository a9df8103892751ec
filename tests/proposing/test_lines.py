"""An edit of a client's file changes the stored texts in those lines alone."""

import random

import pytest

from apistash_cli.files.propose.lines import carried
from apistash_cli.system.failure import Failure

TEXTS = ["You review.\nBe kind.\n", "One.\r\nTwo."]
FILE = "# Title\n\nYou review.\nBe kind.\n\n### Tone\n\nOne.\nTwo.\n\n## Hints\n"


@pytest.mark.parametrize(
    ("old", "new", "texts"),
    [
        ("kind", "blunt", ["You review.\nBe blunt.\n", TEXTS[1]]),
        ("kind.\n", "kind.\nAnd brief.\n", ["You review.\nBe kind.\nAnd brief.\n", TEXTS[1]]),
        ("### Tone", "More.\n\n### Tone", ["You review.\nBe kind.\n\nMore.\n", TEXTS[1]]),
        ("One.", "Zero.\nOne.", [TEXTS[0], "Zero.\r\nOne.\r\nTwo."]),
        ("Two.", "Three.", [TEXTS[0], "One.\r\nThree."]),
        ("Two.\n", "Two.\nThree.\n", [TEXTS[0], "One.\r\nTwo.\r\nThree."]),
        ("### Tone\n\nOne.\nTwo.\n\n", "", [TEXTS[0], ""]),
        ("\n", "\r\n", TEXTS),
    ],
)
def test_each_change_goes_to_the_text_that_it_is_in(old, new, texts):
    assert carried(FILE, FILE.replace(old, new), TEXTS, verbatim=True) == texts


@pytest.mark.parametrize(("old", "new"), [("Tone", "Voice"), ("Hints\n", "Hints\n- More\n")])
def test_a_change_to_a_line_that_is_not_stored_is_named(old, new):
    with pytest.raises(Failure, match="what apistash writes"):
        carried(FILE, FILE.replace(old, new), TEXTS, verbatim=True)


def test_a_line_in_the_clients_syntax_keeps_its_stored_one():
    stored, file = "Fix {{file}} now.\nGo.\n\n{{arguments}}", "Fix $ARGUMENTS now.\nGo.\n"
    [text] = carried(file, "Fix $ARGUMENTS today.\nGo.\nStop.\n", [stored], verbatim=False)
    assert text == "Fix {{file}} today.\nGo.\nStop.\n\n{{arguments}}"
    with pytest.raises(Failure):
        carried(file, "Fix $OTHER now.\nGo.\n", [stored], verbatim=False)


@pytest.mark.parametrize("verbatim", [True, False])
def test_any_edit_of_a_text_between_generated_lines_comes_back_whole(verbatim):
    dice = random.Random(0)
    for _ in range(300):
        old = ["first", *dice.choices(["a", "b", "c", ""], k=dice.randrange(8)), "last"]
        new = list(old)
        for _ in range(dice.randint(1, 3)):
            at = dice.randint(0, len(new))
            new[at : at + dice.randrange(3)] = dice.choices(["a", "x", ""], k=dice.randrange(3))
        before, after = ("\n".join(lines).strip("\n") for lines in (old, new))
        if after:
            synced, edited = (f"> Applies when\n\n{text}\n" for text in (before, after))
            [text] = carried(synced, edited, [before], verbatim=verbatim)
            assert text.strip("\n") == after, (before, after)
