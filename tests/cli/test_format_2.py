"""Rules, Skills, review and members' rights: in a backup made now, and in the stored samples."""

import json
import sqlite3
from contextlib import closing
from datetime import datetime
from itertools import count
from pathlib import Path

import pytest
import time_machine

from apistash_cli.local.folder import Folder
from tests.support.answers import changes
from tests.support.format_2 import KEY, LEAD, LEAVER, TEAM, answers, furnish
from tests.support.signing_in import Browser, Client
from tests.support.skills import read
from tests.support.world import World, refused

# Written once, and never again: every later release must open them.
STORED = Path(__file__).parents[1] / "formats" / "2"


def assert_review_goes_on(world):
    with refused("invalid_params"):  # the version that was turned down
        world.admin("content/activate", type="rules", space=TEAM, name="findings", version=2)
    main_file = "skill://~engineering/print/SKILL.md"
    assert b"This waits." not in read(world, KEY, main_file)
    world.admin("content/approve", type="skills", space=TEAM, name="print", version=4)
    assert b"This waits." in read(world, KEY, main_file)

    def identity(who):
        return world.bootstrap(who, "engineering/code-reviewer")["agent"]["behavior"]["identity"]

    proposals = world.admin("proposals/list", LEAD)["items"]
    [id] = [each["id"] for each in proposals if each["trial"]]
    assert identity(KEY) == "On trial."
    world.admin("proposals/try", LEAD, proposal=id, stop=True)
    assert identity(KEY) != "On trial."
    world.admin("proposals/publish", LEAD, proposal=id)
    with refused("unauthenticated"):
        identity(LEAVER)
    world.admin("members/suspend", user="leaver@example.com", suspended=False)
    assert identity(LEAVER) == "On trial."


def assert_holds_the_sample(world, since=()):
    stored = json.loads((STORED / "answers.json").read_text()) | dict(since)
    assert list(changes(stored, answers(world))) == []
    assert_review_goes_on(world)


def restore(cli, file, target, invoke=None, code=0):
    with target.served(invoke) as url:
        cli("restore", file, code=code, APISTASH_URL=url, APISTASH_KEY=target.operator_key)


@pytest.mark.thorough
def test_the_stored_backup_opens_whole(cli, empty):
    restore(cli, STORED / "backup.jsonl", empty)
    assert_holds_the_sample(empty)


def test_the_stored_data_folder_and_so_its_tables_open_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "apistash.sqlite3")) as database:
        database.executescript((STORED / "folder.sql").read_text())
    with closing(Folder(tmp_path)) as folder:
        world, sign_in = World(folder), json.loads((STORED / "sign-in.json").read_text())
        # A backup holds no sign-ins. The folder has one more, with the answers that this changes.
        with time_machine.travel(datetime.fromisoformat(sign_in["at"])):
            assert_holds_the_sample(world, sign_in["answers"])
            client = Client(Browser(world), "apistash")
            assert client.works(sign_in["access_token"])
            assert client.refresh(sign_in["refresh_token"]).status_code == 200
            assert client.role()["behavior"]["identity"] == "On trial."


@pytest.mark.thorough
def test_a_restore_gives_identical_answers_also_after_a_cut_and_a_sweep(world, cli, tmp_path):
    furnish(world)
    cli("backup", file := tmp_path / "backup")
    target, transactions = World(), count()

    def die_among_the_files(sent, _):
        """Cuts the restore off once it has stored two of the Skills' files."""
        if "files#" in json.dumps(sent.request.get("TransactItems", "")):
            writes = sent.operation == "TransactWriteItems"
            return (
                (400, b'{"__type": "AccessDenied"}') if writes and next(transactions) > 1 else None
            )
        return None

    with target.wire.hooked(die_among_the_files):
        restore(cli, file, target, code=1)
    target.stack.invoke("ManageFunction", {"sweep": True})
    restore(cli, file, target)
    assert answers(target) == answers(world)
    with target.wire.recording() as sent:  # so its sums are right
        target.bootstrap(KEY)
    assert len(sent) == 1
    assert_review_goes_on(target)
