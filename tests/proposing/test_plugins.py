"""Proposing an edit of a synced Plugin's file."""

import base64

import pytest

from tests.support.plugins import MANIFEST, kit, put_plugin
from tests.support.proposing import TEAM, publish

pytestmark = pytest.mark.thorough
FOLDER = "apistash/plugins/kit"


@pytest.fixture(autouse=True)
def plugin(world):
    put_plugin(world, space=TEAM, optional=False)


def edit(file, old, new):
    text = file.read_text()
    assert old in text
    file.write_text(text.replace(old, new))


def live(world):
    """The active version's texts by path, and its definition."""
    where = {"type": "plugins", "space": TEAM, "name": "kit"}
    definition = world.admin("content/get", **where)["definition"]
    paths = [file["path"] for file in definition["files"]]
    files = world.admin("skills/read", paths=paths, **where)["files"]
    texts = (base64.b64decode(file["content"]).decode() for file in files)
    return dict(zip(paths, texts, strict=True)), definition


def changed(path, old, new):
    return {path: kit()[path].replace(old, new)}


@pytest.mark.parametrize(("client", "folder"), [("claude-code", ".claude"), ("codex", ".codex")])
def test_only_the_edited_lines_come_back(world, desk, cli, client, folder):
    desk.run("connect", client)
    edits = [
        ("skills/tidy/SKILL.md", "Tidy.", "Tidy up."),
        ("hooks/guard.py", "forbidden", "banned"),
        ("hooks/hooks.json", "Bash", "Bash|Edit"),
        (MANIFEST, "A kit.", "A better kit."),
    ]
    wanted = kit()
    for path, old, new in edits:
        edit(desk.project / folder / FOLDER / path, old, new)
        wanted |= changed(path, old, new)
    id = cli("propose", "-m", "Why.", "--json").json["id"]
    assert live(world)[0] == kit()
    publish(world, id)
    texts, definition = live(world)
    assert (texts, definition["description"]) == (wanted, "A better kit.")
    executable = [file["path"] for file in definition["files"] if file["executable"]]
    assert executable == ["hooks/guard.py"]


@pytest.mark.parametrize(
    ("client", "file"),
    [("codex", ".codex/skills/kit-tidy/SKILL.md"), ("gemini", ".gemini/agents/kit-auditor.md")],
)
def test_an_edit_of_a_part_is_pointed_to_the_plugins_own_file(world, desk, cli, client, file):
    desk.run("connect", client)
    edit(desk.project / file, "THINGS", "STUFF")
    told = cli("propose", "-m", "Why.", code=1).err
    whole = desk.project / file.partition("/")[0] / FOLDER
    assert told.rstrip().endswith(f"edit that one, in {whole}")
    assert (whole / MANIFEST).is_file()


@pytest.mark.parametrize(
    ("path", "old", "new", "said"),
    [
        ("hooks/hooks.json", '{"hooks": {', '{"hooks": ', "hooks/hooks.json"),
        (MANIFEST, '"kit"', '"other"', f"cannot change the name in {MANIFEST}"),
    ],
)
def test_an_edit_that_breaks_it_is_refused(world, desk, cli, path, old, new, said):
    desk.run("connect", "claude-code")
    edit(desk.project / ".claude" / FOLDER / path, old, new)
    assert said in cli("propose", "-m", "Why.", code=1).err
    assert world.admin("proposals/list")["items"] == []


def test_an_editors_line_endings_and_an_unnamed_new_file_stay_behind(world, desk, cli):
    desk.run("connect", "claude-code")
    folder = desk.project / ".claude" / FOLDER
    wanted = kit() | changed("hooks/guard.py", "forbidden", "banned")
    (folder / "hooks/guard.py").write_text(wanted["hooks/guard.py"], "utf-8-sig", newline="\r\n")
    (folder / "notes.md").write_text("Mine.")
    ran = cli("propose", "-m", "Why.", "--json")
    assert "notes.md is left out" in ran.err
    publish(world, ran.json["id"])
    assert live(world)[0] == wanted
