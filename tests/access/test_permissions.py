"""The pure functions of access/ on members, sign-ins and review, each condition at its edge."""

from datetime import UTC, datetime

import pytest

from apistash.access import permissions, review, rules, sign_in
from apistash.access.principals import Operator
from apistash.models.errors import Refusal
from apistash.models.records import core as r
from apistash.models.records.proposal import Person, Proposal
from apistash.models.records.sign_in import Role, Settings
from apistash.models.space import Space

NOW = datetime(2040, 1, 1, tzinfo=UTC)
TENANT = r.Tenant(id="account", slug="example", scope="organization")
RED, BLUE, GREEN, ANN, BOB = (
    Space(account=TENANT.id, id=name, kind=kind, name=name)
    for kind, names in (("team", "red blue green"), ("user", "ann bob"))
    for name in names.split()
)
TEXT = r.TextRef.of(b"")
CONTENT = {"description": "", "outline": TEXT, "body": TEXT}
OPERATOR = Operator(())
UNREVIEWED = r.Account(tenant=TENANT, plan={})
REVIEWED = UNREVIEWED.but(review=[r.Review(space=RED, approvals=2)])


def caller(who=ANN, use="", member=(), **settings):
    """By default Ann, with her rights. She maintains red, and is in blue, which is not bound."""
    usual = {"teams": [RED], "capabilities": ["agents"], "member_rights": True, "key_hashes": []}
    connection = r.Connection(
        account=TENANT.id, id="c", name="desk", member=who, created_at=NOW, **usual | settings
    )
    record = who and r.Member(space=who, teams=[RED, BLUE], maintains=[RED, GREEN])
    key = r.Key(hash="", tenant=TENANT, connection_id="c", connection_name="desk", use=use)
    existing = {TENANT.id, RED.id, BLUE.id, GREEN.id}
    record = record and record.but(**dict(member))
    return rules.caller_of(TENANT, connection, record, existing, NOW, (UNREVIEWED, key))


MAINTAINER, ADMIN = caller(), caller(member={"admin": True})
MEMBER, AGENT = caller(member={"maintains": []}), caller(member_rights=False)
PIPELINE = caller(None)


def head(space=RED, type="agents", **fields):
    usual = {"exposed": True, "active": 1, "latest": 1, "updated_at": NOW}
    return r.Head(id="item", type=type, space=space, name="a", **CONTENT, **usual | fields)


def proposal(author=BOB, space=RED, type="agents", approvals=0):
    person = Person(id=author.id, name=author.name)
    numbers = {"revisions": 1, "version": 2, "base": 1}
    named = {"thread": "t", "item_id": "item", "name": "a", "note": "", "at": NOW}
    others = [Person(id=f"{number}", name="") for number in range(approvals)]
    return Proposal(type=type, space=space, authors=[person], approvals=others, **numbers, **named)


def refusal(check, *arguments, **more):
    """Its message, or "" if it allows."""
    try:
        check(*arguments, **more)
    except Refusal as refused:
        return str(refused)
    return ""


def each(check, *principals):
    return [check(principal) for principal in principals]


@pytest.mark.parametrize("flag", ["suspended", "deactivated"])
def test_either_suspension_ends_a_members_access(flag):
    assert refusal(caller, member={flag: True})
    assert not refusal(caller, member={flag: False})


def test_a_person_is_the_member_or_else_the_connection():
    assert [MAINTAINER.person, AGENT.person, PIPELINE.person] == ["ann", "ann", "c"]
    names = [review.person_of(principal).name for principal in (AGENT, PIPELINE, OPERATOR)]
    assert names == ["ann", "connection:desk", "operator"]


def test_a_maintainer_manages_a_team_only_while_in_it_and_only_with_member_rights():
    spaces = (ANN, RED, BLUE, GREEN, BOB, TENANT.space)
    assert [space for space in spaces if permissions.manages(MAINTAINER, space)] == [ANN, RED]
    assert not any(permissions.manages(AGENT, space) for space in spaces)
    assert "a maintainer" in refusal(permissions.require_managing, MAINTAINER, BLUE)
    assert refusal(permissions.require_managing, MAINTAINER, TENANT.space)


def test_each_role_holds_the_permissions_of_those_below_it():
    principals = (AGENT, MEMBER, ADMIN, OPERATOR)
    for least, permission in enumerate(("identify", "read content", "change people", "operate")):
        held = [not refusal(permissions.require, each, permission, "do so") for each in principals]
        assert held == [rank >= least for rank in range(4)], permission


def test_an_account_is_administered_only_from_within():
    assert [rules.administers(ADMIN, slug) for slug in ("example", "other")] == [True, False]
    assert not rules.administers(MEMBER, "example")
    assert not refusal(permissions.require_account, MEMBER, "example")
    assert refusal(permissions.require_account, MEMBER, "other")
    assert refusal(permissions.require_account, AGENT, "other")


def test_a_member_knows_of_their_teams_even_those_that_the_key_is_not_bound_to():
    assert permissions.known_spaces(MEMBER) == [TENANT.space, RED, ANN, BLUE]
    assert permissions.known_spaces(AGENT) == [TENANT.space, RED, ANN]


def test_a_member_sees_their_own_record_and_connections_alone():
    assert [permissions.is_own(MEMBER, who) for who in (ANN, BOB, None)] == [True, False, False]
    assert not permissions.is_own(PIPELINE, None)
    assert permissions.is_own(ADMIN, BOB)


def test_a_member_reads_only_what_their_connection_is_served():
    assert permissions.may_read(MEMBER, head())
    assert not permissions.may_read(MEMBER, head(type="prompts"))
    assert not permissions.may_read(MEMBER, head(exposed=False))
    assert not permissions.may_read(MEMBER, head(), 2)
    assert permissions.may_read(MAINTAINER, head(type="prompts", exposed=False), 2)


def test_only_an_admin_undoes_what_an_admin_hid():
    def allowed(principal, **fields):
        item = head(exposed=False, **fields)
        return not refusal(permissions.require_not_hidden_by_admin, principal, item, "expose")

    assert each(allowed, MAINTAINER, ADMIN) == [False, True]
    assert allowed(MAINTAINER, open_to_expose=True)


def test_a_sign_in_gets_the_first_role_that_matches_its_members_teams():
    def role(member, *teams):
        agents = (r.Assignment(id=f"{n}", space=RED, name="a") for n in range(len(teams)))
        roles = [Role(team=team, agent=agent) for team, agent in zip(teams, agents, strict=True)]
        settings = Settings(account=TENANT.id, roles=roles)
        assignment = sign_in.settled(MEMBER.connection, settings, member).assignment
        return assignment and assignment.id

    assert role(MEMBER.rights, GREEN, BLUE, None) == "1"
    assert role(MEMBER.rights, GREEN) is None
    assert role(None, BLUE, None) == "1"


def test_a_member_manages_their_own_sign_ins_and_invites_only_themselves_from_a_browser():
    browser, command = caller(use="browser"), caller(use="command")
    assert each(sign_in.login_of, browser, MEMBER, OPERATOR) == ["browser", "", ""]
    assert each(sign_in.own_user, MEMBER, AGENT, OPERATOR) == ["ann", None, None]
    for user in ("ann", "bob"):
        assert sign_in.may_manage_sign_ins(command, user) == (user == "ann")
        assert sign_in.may_invite(browser, user) == (user == "ann")
        assert not sign_in.may_invite(command, user)
        assert sign_in.may_invite(ADMIN, user)
        assert sign_in.may_manage_sign_ins(ADMIN, user)


def test_under_review_a_proposal_needs_a_member_or_an_admin():
    principals = (AGENT, caller(None, admin=True), OPERATOR, PIPELINE)
    proposes = [not refusal(review.require_proposer, each, REVIEWED, RED) for each in principals]
    assert proposes == [True, True, True, False]
    assert not refusal(review.require_proposer, PIPELINE, UNREVIEWED, RED)


def test_a_key_with_no_rights_proposes_only_if_it_is_a_members_own():
    job = caller(member_rights=False, trust=r.Trust(issuer="https://a.example", subject="*"))
    planner = caller(member_rights=False, plans=[RED])
    refused = [
        refusal(permissions.require, k, "propose", "") for k in (AGENT, PIPELINE, job, planner)
    ]
    assert list(map(bool, refused)) == [False, True, True, True]
    assert refusal(permissions.require, AGENT, "read content", "")


def test_a_proposal_is_seen_by_reviewers_and_by_authors_who_still_know_its_space():
    parts = [review.part_of(each, proposal(), head()) for each in (ADMIN, MAINTAINER, MEMBER)]
    assert parts == ["reviewer", "reviewer", None]
    assert review.part_of(MEMBER, proposal(ANN, BLUE), head(BLUE)) == "author"
    assert review.part_of(MEMBER, proposal(ANN, GREEN), head(GREEN)) is None
    suggestion = proposal(ANN).but(suggested=True)
    parts = [review.part_of(MEMBER, suggestion, head(exposed=each)) for each in (True, False)]
    assert parts == ["author", "offerer"]


def test_an_approver_is_a_reviewer_who_under_review_wrote_none_of_it():
    def why_not(who, proposal, account=REVIEWED):
        return review.why_not_approver(who, account, proposal)

    assert why_not(MAINTAINER, proposal()) is None
    assert "You wrote" in why_not(ADMIN, proposal(ANN))
    assert why_not(MAINTAINER, proposal(ANN), UNREVIEWED) is None
    assert "maintainer" in why_not(MEMBER, proposal(ANN), UNREVIEWED)
    assert "Custom Tool" in why_not(MAINTAINER, proposal(type="tools"))
    assert why_not(ADMIN, proposal(type="tools")) is None


def test_a_proposal_needs_its_spaces_number_of_approvals_and_never_none():
    for account, needed in ((REVIEWED, 2), (UNREVIEWED, 1)):
        approved = [review.is_approved(account, proposal(approvals=n)) for n in range(3)]
        assert approved == [n >= needed for n in range(3)]


def test_a_bypass_is_an_admins_and_the_commands_login_must_confirm_in_the_browser():
    assert refusal(review.require_bypasser, MAINTAINER)
    assert not refusal(review.require_bypasser, ADMIN)
    for use in ("", "browser", "command"):
        assert bool(refusal(review.require_in_person, caller(use=use), "/")) == (use == "command")


def test_a_version_from_before_review_needs_somebody_who_did_not_save_it():
    def allowed(by, principal=MAINTAINER, account=REVIEWED):
        version = r.Version(item_id="item", number=2, author="", at=NOW, by=by, **CONTENT)
        return not refusal(review.require_second_person, principal, account, RED, version)

    assert each(allowed, "bob", "ann", "") == [True, False, False]
    assert allowed("ann", ADMIN)
    assert allowed("ann", account=UNREVIEWED)


def test_a_trial_reaches_its_people_first_and_then_its_teams_and_its_share_of_members():
    def served(principal, *trials):
        listed = [r.Trial(thread="t", number=n, **CONTENT, **t) for n, t in enumerate(trials, 2)]
        return rules.served(principal, head(trials=listed)).active

    assert served(AGENT, {"teams": [RED]}, {"people": {"ann": "ann"}}) == 3
    assert served(AGENT, {"people": {"bob": "bob"}}, {"teams": [BLUE]}) == 1
    assert served(PIPELINE, {"teams": [RED]}) == 2
    assert [served(each, {"percent": 100}) for each in (AGENT, PIPELINE)] == [2, 1]
    as_it_grows = [served(AGENT, {"percent": percent}) for percent in range(101)]
    assert (as_it_grows[0], as_it_grows) == (1, sorted(as_it_grows))
