"""Telling a synced file from a person's own, by the disk alone."""

import json
import shutil
from pathlib import Path

from apistash_cli.clients.marks import is_synced
from tests.support.laptop import write
from tests.support.skills import put_skill


def test_what_a_sync_wrote_is_known_in_a_copy_and_a_persons_own_is_not(world, desk, tmp_path):
    put_skill(world, "pdf", {"a/b.txt": b"b"})
    world.put("ts", type="rules", instructions="No any.", globs=["*.ts"])
    own = ["rules/mine.md", "rules/.gitignore", "skills/mine/SKILL.md", "agents/mine.md"]
    for name in own:
        write(desk.project / ".claude" / name, "mine\n")
    desk.run("sync", "--client", "claude-code")
    folder = shutil.copytree(desk.project, tmp_path / "copy") / ".claude"
    files = {path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()}
    assert {"rules/ts.md", "skills/pdf/a/b.txt", "agents/code-reviewer.md"} < files
    assert {name for name in files if not is_synced(folder / name)} == set(own)
    assert [is_synced(folder / name) for name in ("skills/pdf", "skills", ".")] == [1, 0, 0]


def test_what_the_last_release_synced_is_known(tmp_path):
    stored = json.loads((Path(__file__).parents[1] / "formats/synced-1.json").read_text())
    for name, text in stored["project"].items():
        write(tmp_path / name, text)
    own = {name for name in stored["project"] if not is_synced(tmp_path / name)}
    assert own == {".apistash.json"}
