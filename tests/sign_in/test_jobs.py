"""The command in a job that has no key, and `trust` in the commands and the workspace file."""

import json

import pytest

from tests.support.platform import SUBJECT, platform_on_loopback

pytestmark = pytest.mark.thorough


@pytest.fixture
def job(world, cli, platform, relay, monkeypatch):
    """Runs the command with no key or login, and with these variables."""
    world.admin("connections/create", name="ci", trust=platform.trust, admin=True)
    for name in ("APISTASH_URL", "APISTASH_KEY"):
        monkeypatch.delenv(name)
    cli.address = f"{relay.url}/o/example"
    return cli


def exchanges(world):
    return sum(entry["action"] == "connection.exchange" for entry in world.audit())


def test_in_github_actions_the_commands_of_one_job_share_one_exchange(world, job, platform, later):
    actions = platform.actions() | {"APISTASH_URL": job.address}
    for _ in range(2):
        assert job("whoami", "--json", **actions).json["connection"] == "ci"
    assert exchanges(world) == 1
    later(minutes=30)
    job("teams", "list", **actions)
    assert exchanges(world) == 2

    platform.job_secret, platform.subject = "the next job's", "repo:acme/web:pull_request"
    told = job("whoami", code=1, **actions | platform.actions()).err
    assert ("No Connection trusts" in told, "repo:acme/web:pull_request" in told) == (True, True)


def test_a_given_token_finds_its_server_and_goes_to_no_other(world, job, platform, tmp_path):
    token = platform.id_token(job.address)
    assert job("whoami", "--json", APISTASH_ID_TOKEN=token).json["connection"] == "ci"
    (file := tmp_path / "token").write_text(f"\N{BYTE ORDER MARK}{token}\r\n")
    assert job("whoami", "--json", APISTASH_ID_TOKEN_FILE=str(file)).json["connection"] == "ci"
    with platform_on_loopback() as other:
        elsewhere = {"APISTASH_URL": f"{other.base}/o/example"}
        assert "audience" in job("whoami", code=1, APISTASH_ID_TOKEN=token, **elsewhere).err
        assert other.seen == []
        job("whoami", code=1, APISTASH_ID_TOKEN=platform.id_token(*elsewhere.values()), **elsewhere)
        assert other.seen == ["/o/example/token"]


def test_our_token_outlasts_the_platforms(job, platform, later):
    given = {"APISTASH_ID_TOKEN": platform.id_token(job.address)}
    job("whoami", **given)
    later(minutes=50)
    job("whoami", **given)
    later(minutes=11)
    assert "has expired" in job("whoami", code=1, **given).err


def test_each_mistake_is_named_and_no_token_is_shown(world, job, platform, tmp_path):
    world.admin("connections/create", name="second", trust=platform.trust)
    token, url = platform.id_token(job.address), {"APISTASH_URL": job.address}
    for variables, told in [
        ({"APISTASH_ID_TOKEN": token}, "ci, second. Set APISTASH_CONNECTION"),
        ({"APISTASH_ID_TOKEN": token, "APISTASH_CONNECTION": "third"}, "CONNECTION is third"),
        ({"APISTASH_ID_TOKEN": f"Bearer {token}"}, "JSON Web Token and nothing else"),
        ({"APISTASH_ID_TOKEN_FILE": str(tmp_path / "none")}, "Cannot read"),
        (platform.actions(), "Set APISTASH_URL"),
        ({"GITHUB_ACTIONS": "true", "APISTASH_CONNECTION": "ci"} | url, "id-token: write"),
        (platform.actions() | url | {"ACTIONS_ID_TOKEN_REQUEST_TOKEN": "old"}, "HTTP 401"),
    ]:
        said = " ".join(job("whoami", code=1, **variables).err.split())
        assert (told in said, token.split(".")[2] in said) == (True, False), said
    chosen = job("whoami", "--json", APISTASH_ID_TOKEN=token, APISTASH_CONNECTION="second")
    assert chosen.json["connection"] == "second"


def test_a_key_or_a_saved_login_comes_before_a_token_that_nobody_asked_for(
    world, job, platform, relay
):
    actions = platform.actions() | {"APISTASH_URL": job.address}

    def used(**more):
        return job("whoami", "--json", **actions | more).json["connection"]

    assert used(APISTASH_KEY=world.key("assigned"), APISTASH_CONNECTION="ci") == "assigned"
    job("login", relay.url, stdin=world.key("administrator"))
    assert (used(), used(APISTASH_CONNECTION="ci")) == ("administrator", "ci")


def test_the_commands_make_show_and_change_a_trust(world, cli, platform):
    trust = ("--trust-issuer", platform.issuer, "--trust-subject", SUBJECT)
    assert "both" in cli("connections", "create", "ci", *trust[:2], code=1).err
    made = cli("connections", "create", "ci", *trust, "--trust-claim", "ref=a=b", "--json")
    assert made.json == {"name": "ci"}
    cli("connections", "update", "ci", "--trust-subject", "repo:acme/*")
    changed = platform.trust | {"subject": "repo:acme/*", "claims": {"ref": "a=b"}}
    assert world.admin("connections/get", name="ci")["trust"] == changed
    assert "repo:acme/*" in cli("connections", "show", "ci").out
    assert "no key" in cli("connections", "rotate", "ci", "--yes", code=1).err
    cli("connections", "update", "ci", "--trust-issuer", "", "--yes")
    assert world.admin("connections/get", name="ci")["trust"] is None


def test_apply_makes_no_key_for_a_trust_and_makes_one_when_the_trust_goes(cli, platform, tmp_path):
    def apply(code=0, **connection):
        file = {"account": "acme", "connections": [{"name": "ci", **connection}]}
        (path := tmp_path / "acme.json").write_text(json.dumps(file))
        ran = cli("apply", path, "--json", code=code, APISTASH_ACCOUNT="acme")
        changes = [] if code else [c for c in ran.json["changes"] if c["kind"] == "connection"]
        return ran.err if code else ([c["action"] for c in changes], list(ran.json["keys"]))

    trust = platform.trust | {"claims": {"repository_owner_id": 123}}
    assert "admit anybody" in apply(1, trust=trust | {"subject": "*", "claims": {}})
    assert (apply(trust=trust), apply(trust=trust)) == ((["create"], []), ([], []))
    assert apply() == (["delete", "create"], ["ci"])
    assert apply(trust=trust) == (["update"], [])
