"""A project, and its copy in the home, as the first release with a hook stored them."""

import json
import shutil
import time
from pathlib import Path

import pytest

from apistash_cli.system.homes import synced_home
from apistash_cli.system.state import short_id
from tests.support.laptop import write
from tests.support.outages import failing

STORED = "You were stored."


@pytest.fixture
def stored(world, desk, relay):
    """Returns the copy's folder."""
    sample = json.loads((Path(__file__).parents[1] / "formats/synced-1.json").read_text())
    for name, text in sample["project"].items():
        write(desk.project / name, text)
    desk.commit()
    folder, identity = desk.project / ".codex", short_id(relay.url, world.key("reader"))
    sample["copy"]["record.json"] |= {"folder": str(folder), "identity": identity}
    sample["copy"]["checked.json"]["at"] = time.time()
    for name, content in sample["copy"].items():
        write((home := Path(synced_home(), short_id(folder))) / name, content)
    return home


def test_it_works_offline_and_then_follows_the_server(world, desk, relay, stored, own_home):
    real = failing(relay)
    told = desk.start("codex", entry=None)
    assert f"Your role: stored, version 1\n\n{STORED}" in told.model
    assert ("RULE_ALWAYS" in told.model, "edited" in told.person) == (True, False)
    assert desk.holding(STORED)
    relay.stack = real
    desk.start("codex", entry=None)
    assert desk.holding(STORED, desk.project, own_home) == set()
    assert desk.git("status", "--short") == ""


def test_a_refusal_removes_it_from_any_other_project(world, desk, stored, own_home, tmp_path):
    write(tmp_path / "other/.apistash.json", "{}")
    world.admin("connections/revoke", name="reader")
    assert "has been removed" in desk.start(cwd=str(tmp_path / "other")).person
    assert desk.holding(STORED, desk.project, own_home) == set()


def test_with_the_home_lost_its_files_are_still_known_and_any_edit_is_kept(desk, stored, own_home):
    shutil.rmtree(stored)
    assert "kept in" in desk.start("codex").person
    assert (desk.holding(STORED), bool(desk.holding(STORED, own_home))) == (set(), True)
    assert desk.git("status", "--short") == ""
