"""Proposing with no right to write, commenting from a trial, and maintaining the organization."""

import base64
from datetime import timedelta

import pytest
import time_machine

from apistash.models.records.core import now
from tests.support import skills
from tests.support.proposing import (
    DEV,
    STYLE,
    TEAM,
    TEXT,
    UPSTREAM,
    publish,
    served,
    step,
    suggest,
)
from tests.support.signing_in import Browser, Client
from tests.support.visitor import Visitor
from tests.support.world import Refused, refused

thorough = pytest.mark.thorough


@pytest.mark.parametrize("who", ["plain", pytest.param("dev", marks=thorough)])
def test_a_suggestion_goes_live_only_once_a_maintainer_has_approved_it(world, who):
    id = suggest(world, who)
    assert suggest(world, who) == id
    for verb in ("approve", "publish", "reject"):
        with refused("permission_denied"):
            step(world, verb, who, id)
    with refused("not_found"):
        step(world, "get", "peer", id)
    step(world, "comment", who, id, comment="Please.")
    assert served(world) == {"engineering/style": TEXT}
    publish(world, id)
    assert served(world) == {"engineering/style": "Use spaces."}


@thorough
def test_a_login_and_its_agents_token_can_propose_and_a_key_with_no_member_cannot(world):
    tokens = Client(Browser.invited(world), "apistash").sign_in().tokens
    assert suggest(world, tokens["access_token"]) == suggest(world, tokens["agent_token"])
    asked = {"operation": "content/delete", "request": STYLE}
    for operation, request in (("content/get", STYLE), ("impact", asked)):
        with refused("permission_denied"):
            world.admin(operation, "plain", **request)
    with refused("permission_denied"):
        suggest(world, "pipeline")


@thorough
def test_a_new_item_is_offered_to_the_organization_or_a_team_of_ones_own(world):
    publish(world, suggest(world, name="new"))
    id = suggest(world, name="wide", space="organization")
    with refused("not_found"):
        step(world, "approve", "lead", id)
    with refused("not_found"):
        suggest(world, space="team:marketing")
    step(world, "approve", "administrator", id)
    step(world, "publish", "administrator", id)
    assert served(world).keys() == {"wide", "engineering/new", "engineering/style"}


def test_an_outsider_can_change_only_what_is_in_the_library(world):
    with refused("not_found"):
        suggest(world, "outsider")
    world.admin("content/set", library=True, **STYLE)
    id = suggest(world, "outsider")
    assert {"comment", "try"} & set(step(world, "get", "outsider", id)["steps"]) == {"comment"}
    with refused("not_found"):
        suggest(world, "outsider", name="new")
    world.admin("content/set", library=False, **STYLE)
    assert world.admin("proposals/list", "outsider")["items"] == []
    publish(world, id)
    assert served(world) == {"engineering/style": "Use spaces."}


@thorough
def test_what_is_hidden_later_stays_out_of_the_authors_sight_even_once_merged(world):
    id = suggest(world, text=TEXT.replace("tabs", "spaces"))
    world.put("style", TEAM, "rules", exposed=False, instructions=f"{TEXT}\nSecret.")
    with refused("permission_denied"):
        step(world, "update", "dev", id)
    id = step(world, "update", "lead", id)["proposal"]["id"]
    assert "Secret." in str(step(world, "get", "lead", id))
    assert "Secret." not in str(step(world, "get", "dev", id))
    with refused("not_found"):
        world.admin("proposals/start", "dev", **STYLE)


@thorough
def test_a_hidden_file_cannot_be_fetched_or_confirmed_by_its_digest(world):
    skills.put_skill(world, "a", {"secret.txt": b"Secret."}, space=TEAM)
    skills.put_skill(world, "a", {"other.txt": b"Other."}, space=TEAM)

    def naming(content):
        files = {"SKILL.md": skills.main_file("a", "New."), "x.txt": content}
        request = {"definition": skills.definition("a", files), "type": "skills", "name": "a"}
        main = base64.b64encode(files["SKILL.md"]).decode()
        return world.admin("proposals/create", "dev", space=TEAM, files=[main], **request)

    for content in (b"Secret.", b"Never stored."):
        with refused("invalid_params"):
            naming(content)
    assert naming(b"Other.")["changed"]


@thorough
def test_nothing_in_a_suggestion_runs_on_a_laptop_before_it_is_approved(world):
    id = suggest(world, text="Run !`date`.")
    step(world, "try", "lead", id)

    def withheld():
        item = {"type": "rules", "name": "engineering/style"}
        return world.post("/v1/sync/definitions", "lead", {"items": [item]}).json()["items"][0][
            "withheld"
        ]

    assert withheld()
    assert world.admin("content/get", **STYLE)["item"]["waiting"] == 0
    publish(world, id)
    assert withheld() == []


@thorough
def test_one_persons_suggestions_are_bounded_also_when_two_come_at_once(world):
    ids = [suggest(world, name=f"r{number}") for number in range(19)]
    second = lambda: suggest(world, "plain", name="second")  # noqa: E731
    with world.wire.before("TransactWriteItems", second), refused("limit_exceeded"):
        suggest(world, name="first")
    assert suggest(world, text="Revised.", name="r0").endswith("-2")
    assert suggest(world, "peer")
    step(world, "withdraw", "plain", ids[1])
    assert suggest(world, name="first")


def test_withdrawing_and_suggesting_again_cannot_fill_the_accounts_storage(world):
    world.admin("accounts/put", plan={"stored_bytes": 200 * 25_000})
    step(world, "withdraw", "dev", suggest(world, text="a " * 5_000))
    suggest(world, text="b " * 5_000)
    for place in ({}, {"name": "new"}):  # as a revision, and as a new proposal
        with refused("limit_exceeded") as error:
            suggest(world, "plain", "c " * 5_000, **place)
        assert "22,500 bytes" in error["message"]
    assert suggest(world, "peer", "c " * 5_000)
    with time_machine.travel(now() + timedelta(days=366)):
        assert suggest(world, text="c " * 5_000)


@thorough
def test_a_suggestions_files_count_toward_that_also_when_two_come_at_once(world):
    world.admin("accounts/put", plan={"stored_bytes": 200 * 25_000})

    def offer(name):
        files = {"SKILL.md": skills.main_file(name, "New."), "x.txt": b"x" * 9_000}
        sent = [base64.b64encode(content).decode() for content in files.values()]
        request = {"definition": skills.definition(name, files), "type": "skills", "name": name}
        world.admin("proposals/create", "dev", space=TEAM, files=sent, **request)

    suggest(world)
    offer("a")
    with world.wire.before("TransactWriteItems", lambda: offer("b")), refused("limit_exceeded"):
        suggest(world, text="a " * 2_500)


@pytest.mark.parametrize(
    ("hidden", "state"),
    [
        ("before", "rejected"),
        pytest.param("after", "rejected", marks=thorough),
        pytest.param("never", "closed", marks=thorough),
    ],
)
def test_a_suggester_is_told_of_a_deletion_only_if_they_could_see_the_item(world, hidden, state):
    world.admin("content/expose", exposed=hidden != "before", **STYLE)
    id = suggest(world)
    world.admin("content/expose", exposed=hidden == "never", **STYLE)
    world.admin("content/delete", **STYLE)
    assert step(world, "get", "dev", id)["proposal"]["state"] == state
    with pytest.raises(Refused, match=f"It has been {state}"):
        step(world, "comment", "dev", id, comment="Well?")


def test_suggestions_leave_half_of_a_spaces_proposals_to_its_writers(world):
    world.admin("accounts/put", plan={"proposals": 2})
    suggest(world)
    with refused("capacity_exceeded"):
        suggest(world, "peer")
    assert suggest(world, "lead", "Mine.")


def test_those_in_a_trial_read_and_comment_and_only_reviewers_see_who_they_are(world):
    id = suggest(world)
    step(world, "approve", "lead", id)
    with refused("permission_denied"):
        step(world, "try", "dev", id, percent=100)
    step(world, "try", "lead", id, team="engineering")
    assert [each["id"] for each in world.admin("proposals/list", "peer")["items"]] == [id]
    step(world, "comment", "peer", id, comment="Works for me.")
    theirs, leads = (step(world, "get", who, id) for who in ("peer", "lead"))
    assert (theirs["steps"], theirs["audience"]) == (["comment"], None)
    assert theirs["differences"] == leads["differences"]
    assert {"peer@example.com", DEV} <= set(leads["audience"]["in_trial"])
    assert leads["comments"][0]["author"] == "peer@example.com"
    for verb, more in (("publish", {}), ("update", {}), ("withdraw", {}), ("try", {"stop": True})):
        with refused("permission_denied"):
            step(world, verb, "peer", id, **more)
    with refused("not_found"):
        step(world, "get", "outsider", id)
    step(world, "try", "lead", id, stop=True)
    with refused("not_found"):
        step(world, "comment", "peer", id, comment="Too late.")


@thorough
def test_an_author_cannot_use_up_the_room_for_the_reviewers_answer(world):
    id = suggest(world)
    with refused("limit_exceeded"):
        for letter in "abcdefghijklmnopq":
            step(world, "comment", "plain", id, comment=letter * 3900)
    assert step(world, "reject", "lead", id, comment="z" * 4000)["changed"]


@thorough
def test_a_reviewer_is_told_how_far_to_rely_on_a_proposals_upstream(world, cli):
    fetched = UPSTREAM | {"digest": world.admin("content/get", **STYLE)["digest"]}
    definition = world.admin("content/get", **STYLE)["definition"]
    world.admin("content/put", definition=definition, upstream=fetched, **STYLE)

    def caveats(id):
        return step(world, "get", "lead", id)["upstream_caveats"]

    assert caveats(suggest(world)) == ["It differs from what that commit has."]
    id = suggest(world, "peer", upstream=UPSTREAM | {"repository": "https://git.invalid/other"})
    assert len(caveats(id)) == 3
    for shown in (
        Visitor(world, "lead").read(f"proposal?id={id}"),
        cli("proposals", "show", id).out,
    ):
        assert "the server has not fetched it" in shown
        assert "stops following https://git.invalid/theirs" in shown


def test_a_members_key_without_their_rights_is_told_how_to_get_them(world):
    with pytest.raises(Refused, match=r"only propose and comment.*--member-rights"):
        world.admin("content/get", "plain", **STYLE)


def test_a_member_maintains_the_organizations_space_and_nothing_more(world):
    id = suggest(world, name="wide", space="organization")
    world.admin("members/update", user="peer@example.com", maintains=["organization"])
    assert world.admin("members/get", user="peer@example.com")["maintains"] == ["organization"]
    assert world.post("/v1/sync", "peer", {}).json()["proposals"] == 1
    publish(world, id, "peer")
    assert "wide" in served(world, "outsider")
    for operation, request in (("content/delete", STYLE), ("teams/put", {"name": "new"})):
        with refused("permission_denied"):
            world.admin(operation, "peer", **request)


@thorough
def test_a_team_that_is_called_organization_gives_no_more_than_itself(world):
    world.admin("teams/put", name="organization")
    world.admin("members/put", user=DEV, teams=["organization"], maintains=["organization"])
    assert world.admin("whoami", "dev", account=None)["manages"] == [
        "team:organization",
        f"user:{DEV}",
    ]


@thorough
def test_the_command_and_a_workspace_file_name_the_organization_too(world, cli, tmp_path):
    cli("members", "update", DEV, "--maintains", "organization,legal")
    assert world.admin("members/get", user=DEV)["maintains"] == ["legal", "organization"]
    (file := tmp_path / "w.yaml").write_text(
        f"account: example\nmembers: [{{user: {DEV}, maintains: [organization]}}]\n"
    )
    cli("apply", file, "--yes")
    again = cli("apply", file, "--json")
    assert (again.json["changes"], again.err) == ([], "")
    file.write_text("account: example\nspace: organization\nrules: [{name: a, instructions: A.}]\n")
    cli("apply", file, APISTASH_KEY=world.key("dev"))
    assert served(world)["a"] == "A."
