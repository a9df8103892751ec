"""`proposals` and `review`, and the commands that save where changes are reviewed."""

import time

import pytest

from tests.support.files import skill, write
from tests.support.signing_in import Browser, Client
from tests.support.team import ANN, BOB, TEAM, review, role, with_maintainers
from tests.support.visitor import HOME, Visitor

thorough = pytest.mark.thorough


@thorough
def test_a_push_waits_is_tried_approved_published_and_rolled_back(world, cli, tmp_path):
    ann, bob = with_maintainers(world, cli)
    push = ("push", write(tmp_path, {"role.md": "Old."}), "--space", TEAM)
    assert "proposal" not in ann(*push).err
    cli("review", "on", TEAM)
    write(tmp_path, {"role.md": "New."})
    assert "only a proposal" in ann(*push).err
    [listed] = bob("proposals", "list", "--json").json
    id = listed["id"]
    expected = {"type": "agents", "space": TEAM, "name": "role", "author": ANN, "state": "open"}
    assert listed.items() >= expected.items()
    assert ann(*push, "--json").json["imported"][0]["proposal"] == id
    ann("proposals", "try", id)
    assert (role(world, "ann"), role(world, "bob")) == ("New.", "Old.")
    assert "in a trial" in ann("explain", "ann").out
    assert "in a trial" not in bob("explain", "bob").out
    assert "somebody else" in ann("proposals", "approve", id, code=1).err
    bob("proposals", "approve", id, "--comment", "Reads well.")
    shown = ann("proposals", "show", id).out
    assert all(each in shown for each in ("-Old.\n+New.", "Reads well.", f"publish {id}"))
    assert f"{ANN} (1 of 2 members)" in shown
    assert "20% of people" in ann("proposals", "try", id, "--percent", 20).out
    assert "(2 of 2 members)" in ann("proposals", "try", id, "--percent", 100).out
    ann("proposals", "publish", id)
    assert role(world, "bob") == "New."
    ann("agents", "rollback", "engineering/role")
    assert role(world, "bob") == "Old."


def test_rollback_goes_to_the_version_that_was_live_before(world, cli):
    for text in ("One.", "Bad."):
        world.put("role", identity=text)
    cli("agents", "rollback", "role")
    world.put("role", identity="Three.")
    assert "version 1" in cli("agents", "rollback", "role").out


@thorough
def test_an_outdated_proposal_is_merged_and_not_published(world, cli, tmp_path):
    ann, bob = with_maintainers(world, cli)
    world.put("role", TEAM, identity="Old.")
    write(tmp_path, {"role.md": "New."})
    pushed = ann("push", tmp_path, "--space", TEAM, "--overwrite", "--propose", "--json")
    id = pushed.json["imported"][0]["proposal"]
    bob("proposals", "approve", id)
    world.put("role", TEAM, identity="Old.", description="Meanwhile.")
    merged = ann("proposals", "publish", id, "--json", code=1).json
    assert (merged["state"], merged["approvals"], role(world, "bob")) == ("open", [], "Old.")
    assert "up to date" in ann("proposals", "update", merged["id"]).out
    assert "revised" in bob("proposals", "show", id).err
    bob("proposals", "comment", merged["id"], "No.")
    assert "reject it" in bob("proposals", "withdraw", merged["id"], code=1).err
    bob("proposals", "reject", merged["id"])
    assert [p["state"] for p in ann("proposals", "list", "--closed", "--json").json] == ["rejected"]


@thorough
def test_only_an_admin_bypasses_review_and_the_reason_is_recorded(world, cli, tmp_path):
    ann, _ = with_maintainers(world, cli)
    review(world)
    upload = ("resources", "upload", write(tmp_path, {"a.md": "A"}), "--space", TEAM)
    assert "only a proposal" in ann(*upload).err
    assert "Only an admin" in ann(*upload, "--bypass", "Outage", code=1).err
    assert "not both" in cli(*upload, "--bypass", "Outage", "--propose", code=1).err
    assert "proposal" not in cli(*upload, "--bypass", "Outage").err
    assert world.admin("audit/list")["items"][0]["details"]["bypassed_review"] == "Outage"


@thorough
def test_review_is_set_for_one_space_at_a_time(cli):
    cli("review", "on", TEAM, "--approvals", 2)
    cli("review", "on", "organization")
    assert cli("review", "list").out == f"organization\t1\n{TEAM}\t2\n"
    cli("review", "off", "organization")
    assert cli("review", "list", "--json").json == [{"space": TEAM, "approvals": 2}]
    assert "no team" in cli("review", "on", "team:none", code=1).err


@thorough
def test_on_a_browser_login_an_approval_waits_for_the_dashboard(world, cli, tmp_path, monkeypatch):
    ann, _ = with_maintainers(world, cli)
    write(tmp_path, {"role.md": "New."})
    id = ann("push", tmp_path, "--space", TEAM, "--propose", "--json").json["imported"][0]
    id, pauses = id["proposal"], []
    token = Client(Browser.invited(world, BOB), "apistash").sign_in().access

    def pause(seconds):
        pauses.append(seconds)
        if len(pauses) == 2:
            world.admin("proposals/approve", "bob", proposal=id)
            world.admin("proposals/publish", "bob", proposal=id)

    monkeypatch.setattr(time, "sleep", pause)
    ran = cli("proposals", "approve", id, APISTASH_KEY=token)
    assert f"/dashboard/accounts/example/proposal?id={id}" in ran.err
    assert (len(pauses), ran.out) == (2, f"Approved {id}.\n")


@thorough
def test_a_maintainer_uses_the_content_commands_on_what_is_theirs(world, cli, tmp_path):
    ann, _ = with_maintainers(world, cli)
    write(tmp_path / "in", skill("pdf") | {"role.md": "Old."})
    assert f"--space with {TEAM} or user:{ANN}" in ann("push", tmp_path / "in", code=1).err
    for space in (TEAM, f"user:{ANN}"):
        ann("push", tmp_path / "in", "--space", space)
        for verb in ("show", "history", "diff", "unexpose", "expose"):
            ann("skills", verb, f"{space}/pdf")
        ann("agents", "rename", f"{space}/role", "other")
    exported = ann("export", tmp_path / "out", "--json").json["exported"]
    assert {(TEAM, "pdf"), (f"user:{ANN}", "other")} <= {(e["space"], e["name"]) for e in exported}
    ann("lint")
    ann("agents", "delete", "engineering/other", "--yes")
    assert "maintains engineering" in ann("whoami").out


@thorough
@pytest.mark.parametrize(
    ("arguments", "form", "typed", "left"),
    [
        (("off", TEAM), {"space": TEAM}, {}, []),
        (("on", TEAM), {"change": "on"}, {"space": TEAM, "approvals": "1"}, [1]),
    ],
)
def test_on_a_browser_login_lowering_review_waits_for_the_dashboard(
    world, cli, monkeypatch, arguments, form, typed, left
):
    world.admin("members/update", user=ANN, admin=True)
    token = Client(browser := Browser.invited(world, ANN), "apistash").sign_in().access
    assert cli("review", "on", TEAM, "--approvals", 2, APISTASH_KEY=token).err == ""
    admin, pauses = Visitor(world, None), []
    admin.http, browser.http.follow_redirects = browser.http, True
    admin.get("/o/example/dashboard")

    def pause(seconds):
        pauses.append(seconds)
        assert len(pauses) <= 2
        if len(pauses) == 2:
            assert "change a space's number" in admin.read("review")
            admin.send(admin.open("review", "require", **form), typed)

    monkeypatch.setattr(time, "sleep", pause)
    told = cli("review", *arguments, APISTASH_KEY=token).err
    assert [each["approvals"] for each in world.admin("review/get")["spaces"]] == left
    assert (len(pauses), f"{HOME}/review" in told, "Spaces with review" in told) == (2, True, True)
