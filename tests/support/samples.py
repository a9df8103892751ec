"""What each release's sample in tests/formats holds, and how it is opened and asked.

Each release added to the sample of the one before, through its own server, and made the backup with
its own command. So a later sample also has records of every earlier format.
"""

import json
import sqlite3
from contextlib import closing, contextmanager
from datetime import datetime
from pathlib import Path

import time_machine

from apistash.models.keys import hash_key
from apistash_cli.local.folder import Folder
from tests.support import format_2, plugins
from tests.support.proposing import UPSTREAM
from tests.support.world import ALL_ACTIONS, EVERYTHING, World

# Written once, and never again: every later release must open them.
SAMPLES = Path(__file__).parents[1] / "formats"
RELEASES = ("0.1.0", "0.2.0", "0.3.0")
KEY = "aps_format_1"
TEAM = "team:engineering"
RUNS = "Run !`ls`."


def add_for_0_1(world):
    """Adds to the contract's example account the histories of which format 1 says too little."""
    grants = [{"space": s, "types": EVERYTHING, "actions": ALL_ACTIONS} for s in ("own", TEAM)]
    own = {"user": "dev@example.com", "teams": ["engineering"], "tools": ["*"], "grants": grants}
    role = {"space": TEAM, "name": "code-reviewer"}
    settings = own | {"capabilities": EVERYTHING, "assignment": role}
    world.admin("connections/create", name="first", key_hash=hash_key(KEY), **settings)
    world.admin("accounts/put", plan={"agents": 50})
    for number in (1, 2, 3):
        world.put("notes", identity=f"Text {number}.")
    world.admin("content/activate", type="agents", name="notes", version=1)
    world.put("notes", identity="Text 4, made from the first.")
    world.admin("content/rename", type="agents", name="notes", new_name="rolled-back")
    world.put("operators", TEAM, "prompts", template=RUNS)
    world.put("models", TEAM, "prompts", template=RUNS)
    world.tool(
        KEY, "update_prompt", name="engineering/models", expected_version=1, template="!`id`"
    )
    world.put("a b.md", "team:legal", "resources", content="Text\r\n")


def add_for_0_2(world):
    format_2.furnish(world)


def add_for_0_3(world):
    """Deleted items, a proposed deletion, a Plugin from upstream, the library and a suggestion."""
    world.put("gone", type="rules", instructions="Deleted.")
    world.admin(
        "content/put", type="rules", name="gone", definition={"instructions": "x"}, propose=True
    )
    world.admin("content/delete", type="rules", name="gone")
    world.admin("teams/delete", name="marketing", with_content=True)
    world.admin("content/delete", format_2.LEAD, type="rules", space=TEAM, name="react")
    kit = {"type": "plugins", "name": "kit"}
    world.admin("content/put", upstream=UPSTREAM, **kit, **plugins.request(plugins.kit()))
    world.admin("content/set", library=True, **kit)
    world.admin("library/use", KEY, add=["plugins:kit"])
    mine = {
        "type": "prompts",
        "space": TEAM,
        "name": "operators",
        "definition": {"template": "Hi."},
    }
    world.admin("proposals/create", KEY, **mine)


def answers(world, release):
    """All that the release could be asked about its sample."""
    lists = "accounts/get teams/list members/list connections/list audit/list"
    found = {name: world.admin(name) for name in lists.split()}
    for type in EVERYTHING:
        for item in world.admin("content/list", type=type)["items"]:
            where = {"type": type, "space": item["space"], "name": item["name"]}
            history = world.admin("content/history", **where)["items"]
            versions = [world.admin("content/get", version=v["version"], **where) for v in history]
            found["/".join(where.values())] = versions
    found["role"] = world.bootstrap(KEY)
    if release >= "0.2.0":
        found |= {k: v for k, v in format_2.answers(world).items() if k not in found}
    if release >= "0.3.0":
        found["content/deleted"] = world.admin("content/deleted")
        found["kit"] = world.admin("skills/read", type="plugins", name="kit", paths=["answer.txt"])
    return found


def stored_answers(release):
    return json.loads((SAMPLES / release / "answers.json").read_text())


@contextmanager
def when_it_was_written(release):
    with (SAMPLES / release / "backup.jsonl").open() as backup:
        made_at = json.loads(backup.readline())["made_at"]
    with time_machine.travel(datetime.fromisoformat(made_at)):
        yield


@contextmanager
def data_folder(release, path):
    with closing(sqlite3.connect(path / "apistash.sqlite3")) as database:
        database.executescript((SAMPLES / release / "folder.sql").read_text())
    with reopened(path) as world:
        yield world


@contextmanager
def reopened(path):
    with closing(Folder(path)) as folder:
        yield World(folder)
