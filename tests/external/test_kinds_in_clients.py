"""Pushes each kind of file, syncs it, and looks at what the real client sends its model."""

import hashlib
import shutil
from pathlib import Path

import pytest

from tests.support import files
from tests.support.laptop import Laptop, write
from tests.support.stand_in import text_of

KINDS = Path(__file__).parents[1] / "clients/kinds"
MORE = {
    ".claude/skills/plain/SKILL.md": "---\nname: plain\ndescription: Is offered.\n---\nDo it.",
    ".claude/agents/reader.md": "---\nname: reader\ndescription: Only reads.\ntools: Read\n"
    "color: blue\nmodel: haiku\n---\nREADERMARK Look in ${HOME} and ${name}.",
    ".codex/agents/terse.toml": 'name = "terse"\ndescription = "Says little."\n'
    'developer_instructions = "Be terse."\nhide_agent_reasoning = true\n',
}
MANUAL = ("Empties the staging database.", "Purges the edge cache.")


@pytest.fixture
def start(world, cli, tmp_path, shared_cache):
    """Runs a session in a project that has the kinds synced, or else their own files."""
    for kind in KINDS.iterdir():
        shutil.copytree(kind, tmp_path / "originals", dirs_exist_ok=True)
    cli("push", files.write(tmp_path / "originals", MORE))
    laptop, synced = Laptop(tmp_path / "home", **shared_cache), set()
    for name in ("originals", "project"):
        write(tmp_path / name / "notes.txt", "NOTEMARK")
        laptop.git("init", tmp_path / name)

    def sync(client):
        if client not in synced:
            laptop.run("apistash", "sync", "--client", client, cwd=start.project)
            synced.add(client)

    def start(client, *script, original=False, **more):
        sync(client)
        project = tmp_path / "originals" if original else start.project
        return laptop.session(client, project, *script, **more)

    start.project, start.home, start.sync = tmp_path / "project", laptop.home, sync
    with world.served() as url:
        laptop.run("apistash", "login", url, stdin=world.key("assigned"))
        yield start


def first(session):
    return text_of(session.turns[0])


def assert_offers_no_manual_skill(request):
    assert [text in request for text in ("Is offered.", *MANUAL)] == [True, False, False]
    assert "Tidies imports." in request  # it had no name
    assert ("RULEMARK" in request, "HIDDENMARK" in request) == (True, False)


def test_claude_code_does_what_it_did_with_the_originals(start):
    marks = ("MARK1 Tag", "MARK2 Keep tokens", "MARK2 Sort", "RULEMARK", "HIDDENMARK", MANUAL[0])
    seen = [first(start("claude-code", prompt="/ship-it", original=o)) for o in (True, False)]
    for request in seen:
        assert [mark in request for mark in marks] == [True, True, False, True, False, False]
    assert_offers_no_manual_skill(seen[1])
    given = {"description": "Test", "prompt": "Go.", "run_in_background": False}
    script = (
        ("Skill", {"skill": "tidy"}),
        ("Skill", {"skill": "review"}),
        (
            "Read",
            {"file_path": f"{start.project}/.claude/skills/review/_outside/_shared/checklist.md"},
        ),
        ("Agent", {"subagent_type": "Test Writer"} | given),
    )
    turns = list(map(text_of, start("claude-code", *script, prompt="/flow.plan it").turns))
    expected = ["plan for it", "MARK2 Sort", "(_outside/_shared/", "Tests pass.", "Write tests."]
    assert [text in turn for text, turn in zip(expected, turns, strict=False)] == [True] * 5
    assert "Write the spec." in first(start("claude-code", prompt="/start"))
    assert "Read the board." in first(start("claude-code", options=["--agent", "opener"]))


def test_gemini_keeps_text_as_text_and_runs_what_was_a_command(start):
    request = first(start("gemini", prompt="/go"))
    assert "CMDMARK Prefer <p>Welcome!{visitor}</p> to joined strings." in request
    assert [text in request for text in ("Is offered.", *MANUAL)] == [True, False, False]
    state = first(start("gemini", prompt="/state", options=["--yolo"]))
    assert ("The answer is 42" in state, "NOTEMARK" in state) == (True, True)
    assert "Follow the steps." in first(start("gemini", prompt="/wipe-staging"))
    digests = {
        file.stem: hashlib.sha256(file.read_bytes()).hexdigest()
        for file in start.project.glob(".gemini/agents/*.md")
    }
    write(start.home / ".gemini/acknowledgments/agents.json", {str(start.project): digests})
    script = (
        ("invoke_agent", {"agent_name": "reader", "prompt": "Go."}),
        ("complete_task", {"result": "Done."}),
    )
    session = start("gemini", *script, prompt="/summary a.txt")
    for text in (
        "MARK1 Sum up a.txt in three lines.",
        "Answers from the database.",
        "Writes tests.",
    ):
        assert text in first(session)
    assert "READERMARK Look in $HOME" in text_of(session.turns[1])


def test_codex_loads_every_agent_and_finds_a_skills_script(start):
    start.sync("codex")
    command = (start.project / ".codex/skills/count/SKILL.md").read_text().split("`")[1]
    script = ("exec_command", {"cmd": f"echo rows=$({command})"})
    session = start("codex", script, options=["--sandbox", "danger-full-access"])
    for text in ("Works from local files.", "Says little.", "Only reads."):
        assert text in first(session)
    names = ("plain", "tidy", "wipe-staging", "purge-cache")
    assert [f"/{name}/SKILL.md" in first(session) for name in names] == [True, True, False, False]
    assert "rows=3" in text_of(session.turns[1])


def test_copilot_knows_an_agent_by_the_name_that_another_uses(start):
    for original in (True, False):
        given = {"name": "t", "description": "Test", "prompt": "Go.", "mode": "sync"}
        session = start(
            "copilot", ("task", {"agent_type": "Test Writer"} | given), original=original
        )
        assert "Write tests." in text_of(session.turns[1])
    assert_offers_no_manual_skill(first(session))


def test_opencode_starts_with_every_clients_agents_and_holds_their_limits(start):
    task = ("task", {"subagent_type": "reader", "description": "Read", "prompt": "Go."})
    session = start("opencode", task, prompt="a.txt", options=["--command", "summary"])
    request = first(session)
    assert "MARK1 Sum up a.txt in three lines." in request
    assert [text in request for text in ("Is offered.", *MANUAL)] == [True, False, False]
    assert "READERMARK" in text_of(session.turns[1])
    main, reader = ({t["function"]["name"] for t in turn["tools"]} for turn in session.turns[:2])
    assert ({"read", "bash", "edit"} - main, {"read", "bash", "edit"} & reader) == (set(), {"read"})
    assert "The answer is 42" in first(start("opencode", prompt="", options=["--command", "state"]))
