"""Files that 0.2.0 applied and pushed work as they are.

Its own command and server wrote formats/applied/backup.jsonl from the files in files.json. They
applied each folder's workspace file, pushed each folder to a team, and renamed one pushed Agent.
"""

import json
import subprocess
from pathlib import Path

import pytest

from apistash.models.kinds import KINDS
from tests.support.files import write

pytestmark = pytest.mark.thorough
SAMPLE = Path(__file__).parents[1] / "formats/applied"


@pytest.fixture
def world(empty):
    return empty


@pytest.fixture
def run(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(write(tmp_path, json.loads((SAMPLE / "files.json").read_text())))
    for folder in ("plain", "reread"):
        subprocess.run(["git", "init", "--quiet", folder], check=True)
    cli("restore", SAMPLE / "backup.jsonl")
    return lambda *arguments, **more: cli(*arguments, APISTASH_ACCOUNT="acme", **more)


def versions(world):
    pages = (world.admin("content/list", account="acme", type=type)["items"] for type in KINDS)
    return {
        (each["type"], each["space"], each["name"], each["id"]): each["latest_version"]
        for page in pages
        for each in page
    }


def test_an_unchanged_file_makes_no_version(world, run):
    before, stored = versions(world), world.items()
    assert run("apply", "plain/workspace.yaml", "--prune", "--json").json["changes"] == []
    assert world.items() == stored
    run("push", "plain", "--space", "team:legal")
    assert versions(world) == before
    # The control: a changed file does, for the Agent that was renamed on the server too.
    write(Path("plain"), {".claude/agents/reviewer.md": "You review."})
    run("apply", "plain/workspace.yaml", "--prune")
    run("push", "plain", "--space", "team:legal")
    changed = {key[1:3] for key, version in versions(world).items() if version != before.get(key)}
    assert changed == {("organization", "reviewer"), ("team:legal", "critic")}


@pytest.mark.parametrize(
    "command",
    [("apply", "reread/workspace.yaml", "--prune"), ("push", "reread", "--space", "team:ops")],
)
def test_a_file_that_is_now_read_better_gets_one_version_with_the_reason(world, run, command):
    before, shown = versions(world), run(*command).out
    after = versions(world)
    assert before.keys() <= after.keys()
    changed = [key for key in before if after[key] != before[key]]
    assert {after[key] - before[key] for key in changed} == {1}
    for type, space, name, _ in changed:
        item = {"account": "acme", "type": type, "space": space, "name": name}
        verb, _, reason = world.admin("content/history", **item)["items"][0]["note"].partition(": ")
        assert (name, verb, bool(reason), reason in shown) == (name, command[0], True, True)
    run(*command)
    assert versions(world) == after
