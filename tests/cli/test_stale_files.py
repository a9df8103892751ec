"""A file that is both behind and edited undoes no colleague's work, and one that is not goes in."""

import json
import shutil
import subprocess
from functools import partial

import pytest

from tests.support.files import skill, write
from tests.support.team import TEAM, with_maintainers

thorough = pytest.mark.thorough
FIRST = "One.\nTwo.\nThree.\nFour.\nFive.\n"
ANNS = FIRST.replace("One", "Ann's")
ELSEWHERE, SAME_LINE = FIRST.replace("Five", "Bob's"), FIRST.replace("One", "Bob's")
BOTH = ANNS.replace("Five", "Bob's")
WORKSPACE = {"account": "example", "space": TEAM}


def entry(**fields):
    return {"w.json": json.dumps(WORKSPACE | {"agents": [fields]})}


# The command's words, and the files that give a text.
WAYS = {
    "push": ("push role.md", lambda text: {"role.md": text}),
    "skill": ("push skills", lambda text: skill("role", {"notes.md": text})),
    "upload": ("resources upload role.md", lambda text: {"role.md": text}),
    "apply": (
        "apply w.json",
        lambda text: {
            "role.md": text,
            "w.json": json.dumps(WORKSPACE | {"agents": [{"file": "role.md"}]}),
        },
    ),
    "inline": ("apply w.json", lambda text: entry(name="role", identity=text)),
    "beside": ("apply w.json", lambda text: entry(file="*.md", identity=text) | {"role.md": "A."}),
}


class Checkout:
    def __init__(self, cli, folder, way):
        self.cli, self.folder, (command, self.files) = cli, folder, WAYS[way]
        *self.words, path = command.split()
        self.path = folder / path

    def send(self, text, *options, code=0):
        write(self.folder, self.files(text))
        ran = self.cli(*self.words, self.path, "--space", TEAM, *options, code=code)
        return ran.out + ran.err

    def pull(self, code=0):
        self.cli("pull", self.path, "--space", TEAM, code=code)
        return next(self.folder.rglob("notes.md"), self.folder / "role.md").read_text()

    def commit(self, *texts):
        git = ["git", "-C", self.folder, "-c", "user.name=A", "-c", "user.email=a@example.com"]
        for text in texts:
            write(self.folder, self.files(text))
            for words in ("init -q", "add -A", "commit -qm Edit"):
                subprocess.run([*git, *words.split()], check=True)


@pytest.fixture
def checkouts(world, cli, tmp_path):
    """Ann's and Bob's, of one repository. Ann has sent the first text, and then her own."""

    def checkouts(way):
        people = zip(with_maintainers(world, cli), ("ann", "bob"), strict=True)
        ann, bob = (Checkout(who, tmp_path / name / "repo", way) for who, name in people)
        ann.commit(FIRST)
        bob.commit(FIRST)
        ann.send(FIRST)
        ann.send(ANNS)
        return ann, bob

    return checkouts


@pytest.mark.parametrize(
    "way", [pytest.param(way, marks=() if way == "push" else thorough) for way in WAYS]
)
def test_a_stale_and_edited_file_is_refused_until_it_has_the_change(world, checkouts, way):
    _, bob = checkouts(way)
    before = world.items()
    for text in (SAME_LINE, ELSEWHERE):
        assert "dev@example.com (key ann) saved version 2" in bob.send(text, code=1)
    assert world.items() == before
    assert way in ("upload", "inline", "beside") or bob.pull() == BOTH
    bob.send(BOTH)
    assert world.items() != before


@thorough
@pytest.mark.parametrize("way", WAYS)
def test_a_checkout_whose_history_has_the_change_may_rewrite_or_remove_it(checkouts, way):
    _, bob = checkouts(way)
    bob.commit(ANNS, SAME_LINE)
    bob.send(ELSEWHERE, "--dry-run")
    bob.send(SAME_LINE)


@thorough
def test_a_pulled_line_may_be_rewritten_and_a_clash_takes_overwrite(checkouts):
    ann, bob = checkouts("push")
    assert bob.pull() == ANNS
    bob.send(ELSEWHERE, code=1)  # as after `git checkout .`, which drops what was pulled
    bob.send(SAME_LINE)
    ann.send(again := FIRST.replace("One", "Ann's again"), code=1)
    assert ann.pull(code=1) == again
    assert "overwrites a change" in ann.send(again, "--overwrite")


@thorough
def test_an_old_text_in_the_history_does_not_stand_for_its_later_return(checkouts):
    ann, bob = checkouts("push")
    bob.commit(ANNS)
    ann.send(FIRST)
    assert "saved version 3" in bob.send(BOTH, code=1)


@thorough
def test_one_key_in_two_checkouts_undoes_nothing_either(checkouts):
    ann, other = checkouts("push")
    other.cli = ann.cli
    other.send(ANNS)
    ann.send(ANNS.replace("Three", "Later"))
    assert "saved version 3" in other.send(BOTH, code=1)


@thorough
def test_a_clone_with_no_history_applies_a_rewritten_line_but_undoes_none(checkouts, tmp_path):
    _, bob = checkouts("apply")
    clone = Checkout(bob.cli, tmp_path / "ci" / "repo", "apply")
    clone.commit(SAME_LINE)
    clone.send(FIRST, code=1)
    clone.send(SAME_LINE)


@thorough
def test_an_export_goes_back_edited_unless_the_item_has_changed_since(checkouts, tmp_path):
    ann, bob = checkouts("push")
    bob.cli("export", tmp_path / "out", "--space", TEAM)
    [copy] = (tmp_path / "out").rglob("role.md")
    copy.write_text(copy.read_text().replace("Ann's", "Bob's"))
    bob.cli("push", copy, "--dry-run")
    ann.send(ANNS.replace("Three", "Later"))
    assert "saved version 3" in bob.cli("push", copy, code=1).err


@thorough
@pytest.mark.parametrize("way", ["push", "apply", "skill"])
def test_a_change_that_was_undone_hides_no_earlier_one(checkouts, way):
    ann, bob = checkouts(way)
    ann.send(ANNS.replace("Three", "Oops"))
    ann.send(ANNS)
    for text in (SAME_LINE, ELSEWHERE):
        told = bob.send(text, code=1)
        assert ("saved version 2" in told, "saved version 3" in told) == (True, False)
    assert bob.pull() == BOTH
    bob.send(ELSEWHERE, code=1)  # as after a switch of branch
    bob.send(BOTH.replace("Ann's", "Bob's"))


@thorough
def test_a_commit_of_a_text_that_came_back_later_hides_no_change(checkouts):
    ann, bob = checkouts("push")
    bob.commit(ANNS)
    ann.send(FIRST.replace("Three", "Later"))
    ann.send(FIRST)
    assert "saved version 3" in bob.send(BOTH, code=1)
    bob.send(ELSEWHERE)


@thorough
@pytest.mark.parametrize("way", ["push", "inline"])
def test_a_job_may_take_turns_on_runners_that_keep_their_homes(checkouts, tmp_path, way):
    ann, _ = checkouts(way)
    for runner, word in (("one", "A"), ("two", "B"), ("one", "C"), ("two", "A")):
        clone = Checkout(ann.cli, tmp_path / runner / "repo", way)
        shutil.rmtree(clone.folder, ignore_errors=True)
        clone.commit(text := FIRST.replace("One", word))
        clone.send(text)
    ann.commit(BOTH)  # the same key, in a checkout that git shows to be behind
    assert "saved version" in ann.send(BOTH, code=1)


@thorough
@pytest.mark.parametrize("way", ["apply", "inline"])
def test_a_plan_only_key_foresees_what_apply_will_say(world, cli, checkouts, tmp_path, way):
    _, bob = checkouts(way)
    world.connect("plan", plans=[TEAM])
    plan = Checkout(partial(cli, APISTASH_KEY=world.keys["plan"]), bob.folder, way)
    for text, code in ((FIRST, 1), (ELSEWHERE, 1), (SAME_LINE, 1), (BOTH, 0)):
        for each in (plan, bob):
            assert ("saved version 2" in each.send(text, "--dry-run", code=code)) == bool(code)
    bob.commit(ANNS, FIRST)
    plan.send(FIRST, "--dry-run")
    clone = Checkout(plan.cli, tmp_path / "ci" / "repo", way)
    subprocess.run(
        ["git", "clone", "-q", "--depth=1", bob.folder.as_uri(), clone.folder], check=True
    )
    clone.send(FIRST, "--dry-run")


def test_the_lineage_goes_only_to_a_manager_who_asks_for_it(world):
    world.put("role", TEAM, identity="One.")
    world.connect("plan", plans=[TEAM])
    item = {"type": "agents", "space": TEAM, "name": "role"}
    assert set(world.admin("content/drift", **item)) == {"base", "definition", "edits"}
    item |= {"lineage": True, "digest": world.admin("content/get", **item)["digest"]}
    assert len(world.admin("content/drift", **item)["lineage"]) == 1
    assert world.admin("content/drift", "plan", **item)["lineage"] == []
