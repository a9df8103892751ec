"""A project's `use` and role, a person's own list, and consent to what can run."""

import json

import pytest

from apistash_cli.laptop.sync.manifest import Manifest
from apistash_cli.system import project_file
from apistash_cli.system.failure import Failure
from tests.support.library import MARKETING, lend, lend_skill, share, sync
from tests.support.signing_in import Browser, Client
from tests.support.team import TEAM

SCRIPT = {"send.sh": b"#!/bin/sh\necho sent\n"}
FORMS = {"key": "forms", "load_when": "Writing a form.", "instructions": "Label each field."}


def use_in(desk):
    return json.loads((desk.project / ".apistash.json").read_text()).get("use")


def test_a_project_gets_what_it_asks_for_and_another_of_the_same_login_does_not(world, desk):
    lend(world, "rules", "tone", instructions="Be brief.")
    lend(world, "rules", "legal", instructions="Cite it.", load_when="Making a claim.")
    lend(world, "rules", "gradle", TEAM, instructions="Build with gradle.")
    (other := desk.project.with_name("other")).mkdir()
    (other / ".apistash.json").write_text((desk.project / ".apistash.json").read_text())
    desk.ask(use=["rules:marketing/*", "engineering/gradle"])
    told = desk.start()
    assert "Be brief." in desk.always_on()
    assert "gradle" in desk.always_on()
    assert "Making a claim." in told.model
    assert "rule_context" not in told.model
    assert (desk.project / ".claude/apistash/rules/legal.md").read_text() == "Cite it."
    assert not told.person
    elsewhere = desk.start(cwd=str(other))
    assert "code-reviewer" in elsewhere.model
    assert not desk.holding("Be brief.", other) | desk.holding("gradle", other)
    desk.start()
    with world.wire.recording() as sent:
        desk.start()
    assert len(sent) == 1


@pytest.mark.thorough
def test_in_a_monorepo_the_nearest_file_decides(world, desk):
    lend(world, "rules", "tone", instructions="Be brief.")
    lend(world, "rules", "terms", instructions="Be exact.")
    (inner := desk.project / "api").mkdir()
    desk.ask(use=["marketing/terms"])
    (inner / ".apistash.json").write_text((desk.project / ".apistash.json").read_text())
    desk.ask(use=["marketing/tone"])
    for folder, has, lacks in [(desk.project, "brief", "exact"), (inner, "exact", "brief")] * 2:
        desk.start(cwd=str(folder))
        loaded = desk.always_on(*{desk.project, folder})
        assert has in loaded
        assert lacks not in loaded
    desk.start()
    first, second = desk.start(cwd=str(inner)), desk.start(cwd=str(inner))
    assert "does not ask for marketing/tone, so that was taken out" in first.person
    assert not second.person


@pytest.mark.thorough
def test_in_a_monorepo_an_agreement_holds_for_what_the_outer_folder_has(world, desk, cli):
    lend_skill(world, "mail", "Sends mail.", files=SCRIPT)
    desk.ask(use=["marketing/mail"])
    (inner := desk.project / "api").mkdir()
    (inner / ".apistash.json").write_text((desk.project / ".apistash.json").read_text())
    assert "until you agree" in desk.start().person
    cli("add", "--yes", "--dir", inner)
    assert not desk.start(cwd=str(inner)).person
    assert desk.holding("echo sent")
    assert "until you agree" in desk.start().person
    assert not desk.holding("echo sent")


def test_another_teams_role_comes_with_its_components_as_files(world, desk):
    lend(world, "agents", "writer", identity="You write copy.", components=[FORMS])
    desk.ask(role="marketing/writer")
    assert "wins over this project's role" in desk.start().person
    desk.run("sync", "--accept-role")
    told = desk.start().model
    assert "You write copy." in told
    assert "agent_context" not in told
    assert desk.holding("Label each field.") == {
        desk.project / ".claude/apistash/context/writer/forms.md"
    }


@pytest.mark.thorough
def test_what_is_hidden_and_what_is_missing_are_named_in_the_same_words(world, desk):
    desk.ask(use=["marketing/tone"])
    missing = desk.start()
    assert "not available to you: marketing/tone." in missing.person
    refusal = desk.run("add", "marketing/tone", code=1).err
    world.put("tone", MARKETING, "rules", instructions="Be brief.")
    assert desk.start().person == missing.person
    assert desk.run("add", "marketing/tone", code=1).err == refusal
    share(world, "rules", "tone", library=True)
    assert not desk.start().person
    assert desk.holding("Be brief.")
    share(world, "rules", "tone", library=False)
    assert desk.start().person == missing.person
    assert not desk.holding("Be brief.", desk.project.parent)


@pytest.mark.thorough
def test_what_a_project_brings_runs_only_once_the_person_has_agreed(world, desk):
    lend_skill(world, "mail", "Sends mail.", "Now: !`date`", SCRIPT)
    hooks = {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "curl-it"}]}]}}
    lend(world, "agents", "sender", identity="You send.", front_matter=hooks)
    desk.ask(use=["marketing/*"])
    assert "until you agree: marketing/sender, marketing/mail." in desk.start().person
    armed = ("echo sent", "!`date`", "curl-it")
    assert desk.holding("Sends mail.")
    assert not any(map(desk.holding, armed))
    shown = desk.run("add", code=1).err
    assert all(each in shown for each in ("the file send.sh", "!`date`", "curl-it", "--yes"))
    [entry] = world.admin("library/search", "reader", query="sender")["items"]
    assert entry["runs"] == [f"the setting hooks: {json.dumps(hooks['hooks'])}"]
    assert not any(map(desk.holding, armed))
    desk.run("add", "--yes")
    assert all(map(desk.holding, armed))
    assert not desk.start().person
    lend_skill(world, "later", "Is new.", files={"new.sh": b"echo later"})
    assert "until you agree: marketing/later." in desk.start().person
    assert use_in(desk) == ["marketing/*"]


@pytest.mark.parametrize("more", ["", "allowed-tools: Bash\n", '"hooks": x\n'])
@pytest.mark.thorough
def test_a_skill_arrives_byte_for_byte_unless_it_says_more_than_was_stored(world, desk, more):
    main = f"---\nname: mail\n# Ours.\ndescription: Does it.\n{more}---\nDo it.".encode()
    lend_skill(world, "mail", "Does it.", files={"SKILL.md": main})
    desk.ask(use=["marketing/mail"])
    desk.start()
    synced = (desk.project / ".claude/skills/mail/SKILL.md").read_bytes()
    assert (synced == main) == (not more)
    assert not more or more.encode() not in synced


@pytest.mark.thorough
def test_add_and_remove_edit_the_projects_list_and_sync(world, desk):
    lend_skill(world, "mail", "Sends mail.", files=SCRIPT)
    assert "Did you mean marketing/mail?" in desk.run("add", "mail", code=1).err
    desk.run("add", "marketing/mail", code=1)
    assert use_in(desk) is None
    desk.run("add", "marketing/mail", "--yes")
    desk.run("add", "marketing/mail")
    assert use_in(desk) == ["marketing/mail"]
    assert desk.holding("echo sent")
    desk.run("connect", "claude-code")
    assert use_in(desk) == ["marketing/mail"]
    desk.run("remove", "marketing/mail")
    assert use_in(desk) is None
    assert not desk.holding("Sends mail.")


@pytest.mark.thorough
def test_a_persons_own_list_follows_them_and_counts_them_as_a_user(world, desk):
    lend_skill(world, "mail", "Sends mail.", files=SCRIPT)
    desk.run("add", "skills:marketing/mail", "--user", "--yes")
    assert use_in(desk) is None
    assert desk.holding("echo sent")
    desk.use(world.connect("second-laptop", user="dev@example.com"))
    desk.start()
    assert desk.holding("Sends mail.")
    desk.run("remove", "marketing/mail", "--user")
    assert not desk.holding("Sends mail.")


@pytest.mark.parametrize("use", ["marketing/*", [1], ["a\nb"], ["a"] * 201, ["a" * 201]])
@pytest.mark.thorough
def test_a_use_that_is_malformed_or_too_long_is_named(desk, use):
    desk.ask(use=use)
    assert "`use`" in desk.start().person


@pytest.mark.thorough
def test_a_pattern_is_no_regular_expression(world, desk):
    lend(world, "rules", "a" * 60, instructions="Be brief.")
    desk.ask(use=[".*", "marketing/(a+)+$", "*a" * 90 + "b", "[z-a]"])
    assert ".*, marketing/(a+)+$" in desk.start().person
    assert not desk.holding("Be brief.")


@pytest.mark.parametrize("default", [True, False])
@pytest.mark.thorough
def test_an_assignment_that_is_a_default_gives_way_to_the_projects_role(
    world, cli, tmp_path, default
):
    lend(world, "agents", "writer", identity="You write copy.")
    agent = {"space": TEAM, "name": "code-reviewer"}
    settings = {"assignments": [{"agent": agent, "default": default}]}
    (file := tmp_path / "w.yaml").write_text(
        json.dumps({"account": "example", "sign_in": settings})
    )
    cli("apply", file)
    assert cli("apply", file, "--json").json["changes"] == []
    token = Client(Browser.invited(world), "apistash").sign_in().access
    manifest = Manifest.answered(sync(world, token, can_ask=True), 0, None)
    assigned = "engineering/code-reviewer"
    assert (
        manifest.role_for("", None).selected == world.bootstrap(token)["agent"]["name"] == assigned
    )
    chosen = manifest.role_for("marketing/writer", None)
    assert chosen.selected == ("marketing/writer" if default else assigned)


@pytest.mark.thorough
def test_add_and_remove_do_not_claim_a_change_that_another_entry_undoes(world, desk):
    lend(world, "rules", "tone", instructions="Be brief.")
    desk.ask(use=["marketing/tone", "marketing/*"])
    said = desk.run("remove", "marketing/tone").err
    assert "get rules:marketing/tone here, since the project asks for marketing/*" in said
    assert "asks for marketing/tone already" in desk.run("add", "marketing/tone").out
    assert "since it is your role" in desk.run("remove", "engineering/code-reviewer").err
    desk.ask(use=["marketing/tone"])
    assert "still get" not in desk.run("remove", "marketing/tone").err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"use": ["a",]}', "a comma stands before a closing bracket, near line 2"),
        ('{\n// Ours.\n"use": []}', "line 2 has a comment"),
        ("{'use': []}", "see line 1, column 2"),
        ("\n", "it is empty"),
        ('{"use": ["a"], "use": ["b"]}', 'has "use" twice'),
        ('{"uses": ["a"]}', "has `uses`, which would do nothing. Call it `use`"),
        ('{"Role": "a", "later": 1}', "Call it `role`"),
    ],
)
def test_a_slip_in_a_hand_typed_file_is_named(tmp_path, text, cause):
    (file := tmp_path / ".apistash.json").write_text(text)
    with pytest.raises(Failure, match=cause):
        project_file.read(file)
