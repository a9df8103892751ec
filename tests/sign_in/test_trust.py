"""A Connection with `trust`: which subjects may be written, and which tokens are exchanged."""

import base64
import json
import time

import pytest
from joserfc.jwk import OctKey, RSAKey

from apistash.models.errors import Refusal
from apistash.models.specs import ConnectionSpec
from tests.support.clock import Clock
from tests.support.platform import ADDRESS, SUBJECT, exchange, key, platform_on_loopback
from tests.support.scim import DEV, works
from tests.support.visitor import Visitor
from tests.support.world import refused

thorough = pytest.mark.thorough
GITHUB = "https://token.actions.githubusercontent.com"
OWN = "https://oidc.acme.example"


@pytest.fixture
def ci(world, platform):
    trust = platform.trust | {"claims": {"repository_owner_id": 123}}
    world.admin("connections/create", name="ci", teams=["engineering"], trust=trust)
    return platform


def token_for(world, platform, **more):
    answer = exchange(world, platform.id_token(), **more)
    assert answer.status_code == 200, answer.text
    return answer.json()["access_token"]


def refusal(world, token, **more):
    before, answer = world.items(), exchange(world, token, **more)
    assert (answer.status_code, answer.json()["error"]) == (400, "invalid_request"), answer.text
    assert world.items() == before
    return answer.json()["error_description"]


@pytest.mark.parametrize(
    ("issuer", "subject", "claims", "may"),
    [
        (GITHUB, SUBJECT, {}, "write"),
        (GITHUB, "repo:acme@12/web@34:ref:refs/heads/main", {}, "write"),
        (GITHUB, "repo:acme/*:environment:apistash", {"repository_id": "34"}, "write"),
        (GITHUB, "repo:acme/*:environment:apistash", {}, "read"),
        (GITHUB, "repo:acme/web*:ref:refs/heads/main", {}, "read"),
        (GITHUB, "*", {"repository_owner_id": "123", "environment": "apistash"}, "read"),
        (GITHUB, "repository_owner_id:123:environment:apistash", {}, "read"),
        (GITHUB, "repository_owner_id:123:repository_id:34:environment:apistash", {}, "write"),
        (GITHUB, "repo:acme/web:*", {"ref": "refs/heads/main"}, "write"),
        (GITHUB, "repo:acme/web:*", {}, "read"),
        (GITHUB, "repo:acme/web:ref:refs/heads/*", {}, "read"),
        (GITHUB, "repo:acme/web:ref:refs/heads/release-*", {}, "read"),
        (GITHUB, "repo:acme/web:environment:*", {}, "read"),
        (GITHUB, "repo:acme/web:pull_request", {}, "read"),
        (GITHUB, "repository_owner_id:123", {}, "read"),
        (GITHUB, "*", {"repository_owner_id": "123"}, "read"),
        (GITHUB, "*", {}, "nothing"),
        (GITHUB, "*", {"ref": "refs/heads/main"}, "nothing"),
        (GITHUB, "repo:*", {}, "nothing"),
        (GITHUB, "repo:acme*", {}, "nothing"),
        (GITHUB, "repo:*/web:environment:apistash", {}, "nothing"),
        (f"{GITHUB}/", "environment:prod:*", {}, "nothing"),
        ("https://gitlab.com", "project_path:acme/web:ref_type:branch:ref:main", {}, "write"),
        ("https://gitlab.com", "project_path:acme/web:*", {"ref_protected": True}, "write"),
        ("https://gitlab.com", "project_path:acme/*", {"ref_protected": True}, "read"),
        ("https://gitlab.com", "project_path:acme/web:ref_type:branch:ref:*", {}, "read"),
        ("https://gitlab.com", "project_path:*", {}, "nothing"),
        (OWN, "system:serviceaccount:ci:agent", {}, "write"),
        (OWN, "system:serviceaccount:ci:*", {}, "read"),
        (OWN, "*", {}, "nothing"),
        (OWN, "a", {"ref": "refs/*"}, "nothing"),
        ("http://oidc.acme.example", "a", {}, "nothing"),
    ],
)
def test_how_wide_a_subject_may_be(issuer, subject, claims, may):
    def allowed(**settings):
        trust = {"issuer": issuer, "subject": subject, "claims": claims}
        try:
            return bool(ConnectionSpec.parse({"name": "ci", "trust": trust} | settings))
        except Refusal:
            return False

    grant = {"space": "organization", "types": ["agents"], "actions": ["update"]}
    writers = [allowed(admin=True), allowed(member_rights=True), allowed(grants=[grant])]
    assert (allowed(), writers) == (may != "nothing", [may == "write"] * 3)


@thorough
def test_a_jobs_token_is_exchanged_for_an_hour_at_every_route(world, ci, later, logs):
    given = ci.id_token(aud=["another", ADDRESS])
    answer = exchange(world, given, audience=ADDRESS).json()
    token = answer.pop("access_token")
    issued = "urn:ietf:params:oauth:token-type:access_token"
    assert answer == {"token_type": "Bearer", "expires_in": 3600, "issued_token_type": issued}
    assert "engineering/code-reviewer" in world.catalog(token)
    assert (works(world, token), works(world, given)) == (True, False)
    entry = world.audit()[0]
    assert (entry["action"], entry["details"]) == ("connection.exchange", {"subject": SUBJECT})
    written = logs() + json.dumps(world.items(), default=str)
    assert ('"/token"' in written, token in written, given in written) == (True, False, False)
    with world.wire.recording() as sent:
        works(world, token)
    assert len(sent) == 1
    later(hours=1)
    assert not works(world, token)


@thorough
def test_a_wrong_token_is_refused_and_nothing_is_stored(world, ci):
    now, forged = int(time.time()), RSAKey.generate_key(2048, {"kid": "first"})
    public = OctKey.import_key(key().as_dict(False)["n"], {"kid": "first"})
    for said, told in [
        ({"iss": f"{ci.issuer}/"}, "No Connection"),
        ({"sub": f"{SUBJECT}2"}, "No Connection"),
        ({"sub": SUBJECT.upper()}, "No Connection"),
        ({"sub": None}, "No Connection"),
        ({"repository_owner_id": "124"}, "No Connection"),
        ({"repository_owner_id": ["123"]}, "No Connection"),
        ({"repository_owner_id": None}, "No Connection"),
        ({"signed_with": forged}, "No Connection"),
        ({"signed_with": key("unpublished")}, "No Connection"),
        ({"signed_with": public, "header": {"alg": "HS256"}}, "No Connection"),
        ({"aud": "http://localhost/o/other"}, "audience"),
        ({"aud": f"{ADDRESS}2"}, "audience"),
        ({"aud": None}, "audience"),
        ({"exp": now - 1}, "expired"),
        ({"exp": None}, "expired"),
        ({"nbf": now + 3600}, "not valid yet"),
    ]:
        assert told in refusal(world, ci.id_token(**said)), said
    claims = ci.id_token().split(".")[1]
    for header in (b'{"alg":"none"}', b"[]", b'{"alg":{}}', b'{"alg":"RS256","kid":[]}'):
        refusal(world, f"{base64.urlsafe_b64encode(header).decode().rstrip('=')}.{claims}.")
    for text in ("", "text", "a.b.c", "é.é.é"):
        assert "JSON Web Token" in refusal(world, text)
    assert "subject_token_type" in refusal(world, ci.id_token(), subject_token_type="saml2")
    assert exchange(world, ci.id_token(), audience="other").json()["error"] == "invalid_target"
    assert works(world, token_for(world, ci))


@thorough
def test_a_strangers_token_has_nothing_fetched_that_an_admin_did_not_name(world, ci):
    with platform_on_loopback() as stranger:
        stranger.published = ["strangers"]
        told = refusal(world, stranger.id_token())
        nowhere = stranger.id_token(aud="http://localhost/o/nobody")
        assert refusal(world, nowhere, account="nobody") == told
        refusal(world, ci.id_token(sub="repo:stranger/web:environment:apistash"))
        assert ci.seen == []
        hints = {"jku": f"{stranger.base}/keys", "x5u": f"{stranger.base}/keys"}
        own_key = {"jwk": key("strangers").as_dict(False)}
        refusal(world, stranger.id_token(iss=ci.issuer, header=own_key))
        for _ in range(3):
            assert refusal(world, stranger.id_token(iss=ci.issuer, header=hints)) == told
        assert (stranger.seen, set(ci.seen[1::2])) == ([], {"/keys"})
        world.admin("connections/create", name="named", trust=stranger.trust)
        assert (works(world, token_for(world, stranger)), stranger.seen[-1]) == (True, "/keys")


@thorough
def test_keys_are_remembered_and_a_new_or_withdrawn_one_is_noticed(world, ci, monkeypatch):
    clock, old = Clock(monkeypatch), ci.id_token()
    for _ in range(2):
        token_for(world, ci)
    assert ci.seen.count("/keys") == 1
    ci.published = ["second"]
    clock.sleep(21)
    token_for(world, ci)
    refusal(world, old)
    ci.broken["/keys"] = lambda handler: handler.reply(503, "down")
    clock.sleep(301)
    answer = exchange(world, ci.id_token())
    assert (answer.status_code, answer.json()["error"]) == (503, "temporarily_unavailable")


@thorough
def test_a_token_that_fits_several_connections_must_choose(world, ci):
    world.admin("connections/create", name="wide", trust=ci.trust | {"subject": "repo:acme/w?b*"})
    token_for(world, ci)  # only * is special
    world.admin("connections/update", name="wide", trust=ci.trust | {"subject": "repo:acme/*"})
    assert "ci, wide" in refusal(world, ci.id_token())
    assert "ci, wide" not in refusal(world, ci.id_token(signed_with=key("unpublished")))
    token = token_for(world, ci, connection="wide")
    assert world.admin("whoami", token, account=None)["connection"] == "wide"
    refusal(world, ci.id_token(), connection="administrator")


@thorough
@pytest.mark.parametrize("ending", ["narrow", "untrust", "revoke", "expire", "suspend"])
def test_whatever_ends_the_trust_ends_its_tokens_at_once(world, ci, ending):
    world.admin("connections/update", name="ci", holder=DEV)
    token = token_for(world, ci)
    world.admin("connections/update", name="ci", teams=[])
    assert works(world, token)
    operation, request = {
        "narrow": ("connections/update", {"name": "ci", "trust": ci.trust | {"subject": "other"}}),
        "untrust": ("connections/update", {"name": "ci", "trust": None}),
        "revoke": ("connections/revoke", {"name": "ci"}),
        "expire": ("connections/update", {"name": "ci", "expires": "2001-01-01T00:00:00Z"}),
        "suspend": ("members/suspend", {"user": DEV, "suspended": True}),
    }[ending]
    world.admin(operation, **request)
    assert not works(world, token)
    refusal(world, ci.id_token())


@thorough
def test_it_has_a_key_or_a_trust_and_never_both(world, platform):
    for request in ({}, {"key_hash": "a" * 64, "trust": platform.trust}):
        with refused("invalid_params"):
            world.admin("connections/create", name="ci", **request)
    change = {"account": "example", "name": world.connect("ci"), "trust": platform.trust}
    told = world.admin("impact", operation="connections/update", request=change)
    assert "key stops working" in str(told)
    world.admin("connections/update", **change)
    assert (works(world, "ci"), works(world, token_for(world, platform))) == (False, True)
    with refused("invalid_params"):
        world.admin("connections/rotate", name="ci", key_hash="a" * 64)
    world.admin("connections/update", name="ci", trust=None)
    world.admin("connections/rotate", name="ci", key_hash="a" * 64, overlap_seconds=60)
    assert world.admin("connections/get", name="ci")["key_made_at"]


@thorough
def test_a_wide_subject_and_a_right_to_write_cannot_be_joined_in_two_steps(world, platform):
    wide = platform.trust | {"subject": "repo:acme/web:*"}
    world.admin("connections/create", name="reader", trust=wide)
    world.admin("connections/create", name="writer", trust=platform.trust, admin=True)
    for change in ({"name": "reader", "admin": True}, {"name": "writer", "trust": wide}):
        with refused("invalid_params") as error:
            world.admin("connections/update", **change)
        assert "any branch" in error["message"]


@thorough
def test_the_dashboard_shows_the_trust_and_a_save_keeps_it(world, ci):
    admin = Visitor(world)
    page = admin.read("connection?name=ci")
    assert all(each in page for each in (ci.issuer, SUBJECT, "repository_owner_id"))
    assert ("Rotate" in page, "Rotate" in admin.read("connection?name=assigned")) == (False, True)
    admin.send(admin.open("connection?name=ci"), calls_per_minute="90")
    assert world.admin("connections/get", name="ci")["calls_per_minute"] == 90
    assert works(world, token_for(world, ci))


@thorough
def test_a_backup_keeps_the_trust_and_no_token(world, empty, ci, cli, relay, tmp_path):
    token = token_for(world, ci)
    cli("backup", tmp_path / "backup")
    relay.stack = empty.stack
    cli("restore", tmp_path / "backup", APISTASH_KEY=empty.operator_key)
    assert (works(empty, token), works(empty, token_for(empty, ci))) == (False, True)
    assert "#trust" in str(empty.items())
    empty.admin("accounts/delete")
    assert "#trust" not in str(empty.items())
