"""`apistash propose` and `push --propose`, run by somebody with no rights."""

import json
import re
import sys
from pathlib import Path

import pytest

from tests.support import skills
from tests.support.proposing import STYLE, TEAM, TEXT, proposed, publish, served, step, suggest

thorough = pytest.mark.thorough
CLIENTS = ("claude-code", "codex", "copilot", "cursor", "gemini", "opencode")
SPACES = TEXT.replace("tabs", "spaces")


def edit(desk, old, new):
    """Makes the change in the one synced file that holds the text."""
    [file] = desk.holding(old)
    file.write_bytes(file.read_bytes().replace(old.encode(), new.encode()))
    return file


def stored(world, type, name):
    return world.admin("content/get", type=type, space=TEAM, name=name)["definition"]


def replaced(value, old, new):
    return json.loads(json.dumps(value).replace(old, new))


@thorough
def test_an_edited_rule_becomes_a_proposal_of_those_lines(world, desk, cli):
    desk.run("connect", "claude-code")
    assert "`apistash propose NAME" in desk.start().model
    assert "No synced file" in cli("propose", "-m", "Why.", code=1).err
    edit(desk, "tabs", "spaces")
    ran = cli("propose", "-m", "Tabs break our linter.", APISTASH_ACCOUNT="")
    assert ("-Use tabs.\n+Use spaces." in ran.out, "/proposal?id=" in ran.out) == (True, True)
    assert proposed(world) == stored(world, "rules", "style") | {"instructions": SPACES}
    again = cli("propose", "style", "-m", "Again.", "--json").json
    assert (again["changed"], again["note"]) == (False, "Tabs break our linter.")
    publish(world, again["id"])
    assert served(world) == {"engineering/style": SPACES}


@thorough
@pytest.mark.parametrize("client", CLIENTS)
def test_in_every_clients_files_only_the_changed_words_come_back(world, desk, cli, client):
    components = [
        {"key": "tone", "instructions": "Be brief.\r\nSay marker2 often."},
        {"key": "late", "load_when": "Asked.", "instructions": "Then marker3.\n"},
    ]
    settings = {"tools": "Read, Grep", "color": "red"}
    world.put("a", TEAM, identity="You marker1.", components=components, front_matter=settings)
    world.put("r", TEAM, "rules", instructions="Keep marker4.", globs=["src/**/*.py"])
    world.put("w", TEAM, "rules", instructions="Keep marker5.", load_when="Asked.")
    template, arguments = "Fix {{file}} with marker6.\n", [{"name": "file"}]
    world.put("p", TEAM, "prompts", template=template, arguments=arguments, description="Fixes.")
    desk.run("connect", client)
    types = {"a": "agents", "r": "rules", "w": "rules", "p": "prompts"}
    for number, name in enumerate("aaarwp", 1):
        files = desk.holding(marker := f"marker{number}")
        assert files
        for file in files:
            was = file.read_bytes()
            file.write_bytes(was.replace(marker.encode(), b"changed"))
            id = cli("propose", "-m", "Why.", "--json").json["id"]
            assert proposed(world) == replaced(stored(world, types[name], name), marker, "changed")
            cli("proposals", "withdraw", id)
            file.write_bytes(was)


@thorough
def test_a_role_file_changes_the_item_whose_lines_were_edited(world, desk, cli):
    world.admin(
        "connections/update", name="plain", assignment={"space": TEAM, "name": "code-reviewer"}
    )
    desk.run("sync", "--client", "codex")
    file = desk.project / ".codex/apistash/role.md"
    file.write_text(file.read_text().replace("tabs", "spaces"))
    assert cli("propose", "-m", "Why.", "--json").json["name"] == "style"
    assert proposed(world)["instructions"] == SPACES


@thorough
def test_settings_that_were_edited_come_back_and_a_generated_line_is_named(world, desk, cli):
    world.put("r", TEAM, "rules", instructions="Keep.", globs=["src/*.py"], description="Old.")
    desk.run("connect", "claude-code")
    edit(desk, "src/*.py", "lib/*.py")
    cli("propose", "-m", "Why.")
    assert proposed(world) == stored(world, "rules", "r") | {"globs": ["lib/*.py"]}
    desk.run("sync", "--client", "codex")
    agent = desk.project / ".codex/agents/code-reviewer.toml"
    agent.write_text(agent.read_text().replace("## Your role", "## My role"))
    told = cli("propose", "code-reviewer", "-m", "Why.", code=1).err
    assert ("## Your role" in told, "--edit" in told) == (True, True)


@thorough
@pytest.mark.parametrize(
    "saved", [lambda b: b"\xef\xbb\xbf" + b.replace(b"\n", b"\r\n"), bytes.rstrip]
)
def test_how_an_editor_saves_the_file_changes_nothing(world, desk, cli, saved):
    desk.run("connect", "claude-code")
    file = edit(desk, "tabs", "spaces")
    file.write_bytes(saved(file.read_bytes()))
    cli("propose", "-m", "Why.")
    assert proposed(world) == stored(world, "rules", "style") | {"instructions": SPACES}


@thorough
def test_edits_add_up_across_sessions_and_across_what_went_live(world, desk, cli):
    desk.run("connect", "claude-code")
    edit(desk, "tabs", "spaces")
    assert "apistash propose" in desk.start().person  # which has set the edit aside
    cli("propose", "-m", "First.")
    assert "No synced file" in cli("propose", "-m", "Again.", code=1).err
    edit(desk, "Write tests.", "Write tests first.")
    world.put("style", TEAM, "rules", instructions=TEXT.replace("well", "clearly"))
    assert cli("propose", "-m", "Second.", "--json").json["outdated"] is False
    whole = "Use spaces.\n\nName things clearly.\nWrite tests first.\n"
    assert proposed(world)["instructions"] == whole


@thorough
def test_an_edit_never_undoes_a_newer_version(world, desk, cli):
    desk.run("connect", "claude-code")
    edit(desk, "tabs", "spaces")
    world.put("style", TEAM, "rules", instructions=TEXT.replace("tabs", "both"))
    assert "same place" in cli("propose", "-m", "Why.", code=1).err
    kept = re.search(r"kept in (\S+)\.", desk.start().person)[1]
    assert "holds no edit" in cli("propose", "--file", kept, "-m", "Why.", code=1).err
    assert world.admin("proposals/list")["items"] == []


@thorough
def test_of_several_edits_one_must_be_named(world, desk, cli):
    world.put("other", TEAM, "rules", instructions="Other text.")
    desk.run("connect", "claude-code")
    edit(desk, "tabs", "spaces")
    edit(desk, "Other text", "Better text")
    assert f"rules:{TEAM}/other, rules:{TEAM}/style" in cli("propose", "-m", "Why.", code=1).err
    assert cli("propose", f"rules:{TEAM}/other", "-m", "Why.", "--json").json["name"] == "other"
    assert cli("propose", "-m", "Why.", "--json").json["name"] == "style"


@thorough
@pytest.mark.parametrize("is_approved", [True, False])
def test_a_skills_edited_files_and_the_new_ones_that_they_name(world, desk, cli, is_approved):
    if is_approved:
        skills.put_skill(world, "s", {"run.sh": b"echo 1\n", "old.md": b"Old."}, space=TEAM)
    else:  # so its script is withheld from the laptop
        files = [{"path": "run.sh", "content": "echo 1\n"}, {"path": "old.md", "content": "Old."}]
        fields = {"description": "Does it.", "instructions": "Do it.\n", "files": files}
        world.tool(
            world.author(TEAM, types=["skills"]), "create_skill", name="engineering/s", **fields
        )
        world.admin("content/expose", type="skills", space=TEAM, name="s", exposed=True)
    desk.run("connect", "claude-code")
    folder = edit(desk, "Do it.", "Do it as in notes.md.").parent
    edit(desk, "Does it.", "Does it well.")
    (folder / "notes.md").write_text("Notes.")
    (folder / "output.txt").write_text("Private.")
    (folder / "old.md").unlink()
    ran = cli("propose", "-m", "Why.", "--json")
    assert "output.txt is left out" in ran.err
    publish(world, ran.json["id"])
    skill = stored(world, "skills", "s")
    assert [file["path"] for file in skill["files"]] == ["SKILL.md", "notes.md", "run.sh"]
    main = skills.read(world, "peer", "skill://~engineering/s/SKILL.md").decode()
    assert (skill["description"], main.count("Do it as in notes.md.")) == ("Does it well.", 1)


@thorough
def test_a_private_file_is_not_sent_because_a_skill_tells_of_it(world, desk, cli):
    skills.put_skill(world, "s", {"how.md": b"Keep yuor login in config.json.\n"}, space=TEAM)
    desk.run("connect", "claude-code")
    folder = edit(desk, "yuor login", "your login (see ./notes.md, or the tokens page)").parent
    for name in ("config.json", "token", "notes", "notes.md"):
        (folder / name).write_text(f"In {name}.")
    assert "config.json is left out" in cli("propose", "-m", "A typo.").err
    assert [file["path"] for file in proposed(world)["files"]] == ["SKILL.md", "how.md", "notes.md"]


def test_with_nothing_edited_an_agent_gets_a_draft_and_a_person_their_editor(world, desk, cli):
    told = cli("propose", "engineering/style", "-m", "Why.", code=1).err
    draft = Path(re.search(r"--file (\S+)", told)[1])
    draft.write_text(draft.read_text().replace("tabs", "spaces"))
    cli("propose", "--file", draft, "-m", "Why.")
    assert (proposed(world)["instructions"], draft.parent.exists()) == (SPACES, False)
    script = "import sys; open(sys.argv[1], 'a').write('More.')"
    cli("propose", "engineering/style", "-m", "Why.", EDITOR=f'{sys.executable} -c "{script}"')
    assert proposed(world)["instructions"] == f"{SPACES}More.\n"


@thorough
def test_a_draft_that_is_refused_is_kept(world, desk, cli):
    script = "import sys; open(sys.argv[1], 'a').write('More.')"
    editor = f'{sys.executable} -c "{script}"'
    told = cli("propose", "engineering/style", "-m", "x" * 600, EDITOR=editor, code=1).err
    assert Path(re.search(r"--file (\S+)", told)[1]).read_text().endswith("More.")


@thorough
def test_a_file_replaces_the_text_or_offers_a_new_item(world, desk, cli):
    (file := desk.project / "mine.md").write_text("Use spaces.\n")
    id = cli("propose", "engineering/style", "--file", file, "-m", "Why.", "--json").json["id"]
    assert proposed(world) == stored(world, "rules", "style") | {"instructions": "Use spaces."}
    cli("proposals", "withdraw", id)
    new = cli("propose", "rules:engineering/new", "--file", file, "-m", "Why.", "--json").json
    assert (new["type"], new["space"], new["name"], new["base"]) == ("rules", TEAM, "new", 0)
    assert "--file" in cli("propose", "nothing", "-m", "Why.", code=1).err


@thorough
@pytest.mark.parametrize("who", ["dev", "plain"])
def test_push_proposes_files_folders_and_synced_edits(world, desk, cli, tmp_path, who):
    desk.use(who)
    (folder := tmp_path / "mine/skills/s").mkdir(parents=True)
    (folder / "SKILL.md").write_bytes(skills.main_file("s"))
    (folder / "run.sh").write_text("echo 1\n")
    push = ("push", folder.parent, "--space", TEAM, "--propose", "--json")
    assert cli(*push, "--dry-run").json["imported"][0]["change"] == "proposed"
    assert world.admin("proposals/list")["items"] == []
    [entry] = cli(*push).json["imported"]
    assert cli(*push).json["imported"] == [entry]
    publish(world, entry["proposal"])
    assert cli(*push).json["imported"][0]["change"] == "unchanged"
    desk.run("connect", "claude-code")
    cli("push", edit(desk, "tabs", "spaces"), "--propose")
    assert proposed(world)["instructions"] == SPACES


@thorough
def test_an_item_that_is_kept_in_git_says_so(world, desk, cli):
    listed = {"managed": True, "in_space_file": True, "definition": stored(world, "rules", "style")}
    desk.run("connect", "claude-code")
    edit(desk, "tabs", "spaces")
    assert "in git" not in cli("propose", "-m", "Why.").out
    world.admin("content/put", **listed, **STYLE)
    assert "keeps it in git" in cli("propose", "-m", "Why.").out


@thorough
def test_the_hook_tells_those_in_a_trial_how_to_answer(world, desk, cli):
    desk.run("connect", "claude-code")
    suggest(world, "peer", "First.")
    step(world, "approve", "lead", id := suggest(world, "peer"))
    assert "on trial" not in desk.start().person
    step(world, "try", "lead", id, team="engineering")
    told = desk.start()
    assert all(f"apistash proposals comment {id} " in each for each in (told.person, told.model))
    assert "+Use spaces." in cli("proposals", "show", id).out
    cli("proposals", "comment", id, "Works for me.")
    shown = cli("proposals", "show", id, APISTASH_KEY=world.key("lead")).out
    assert re.search(r"(?s)In the trial: .*dev@example.com.*Works for me", shown)
