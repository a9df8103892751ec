"""The SCIM token: how it is made and ended, where it works, and what a backup keeps."""

import subprocess
import sys
from pathlib import Path

import pytest

from apistash.models.keys import hash_key, new_key
from tests.support.scim import DEV, Scim, op, values, works
from tests.support.world import World, refused

thorough = pytest.mark.thorough
ROOT = Path(__file__).parents[2]


@thorough
def test_the_command_makes_replaces_and_ends_the_token(world, cli):
    made = cli("sign-in", "scim-token", "--json").json
    assert made["url"].endswith("/o/example/scim/v2")
    first = Scim(world, made["key"])
    cli("sign-in", "scim-token", code=1)
    first.get("/Users")
    second = Scim(world, cli("sign-in", "scim-token", "--yes", "--json").json["key"])
    first.get("/Users", 401)
    second.get("/Users")
    assert hash_key(second.token) in str(world.items())
    assert second.token not in str(world.items())
    cli("sign-in", "scim-token", "--end", "--yes")
    second.get("/Users", 401)
    assert [e["action"] for e in world.audit()[:2]] == ["account.scim_end", "account.scim_token"]


def test_the_token_works_for_its_accounts_scim_alone(world, scim, key, logs):
    scim.get("/Users")
    assert not works(world, scim.token)
    for path in ("/v1/admin/members/list", "/o/example/mcp", "/o/example/check"):
        assert world.post(path, scim.token, {"account": "example"}).status_code == 401
    world.admin("accounts/put", account="other", scope="organization")
    others = [Scim(world, token) for token in (new_key(), world.operator_key, world.key(key))]
    others += [Scim(world, scim.token, account) for account in ("other", "unknown")]
    assert len({str(each.get(at, 401)) for each in others for at in ("/Users", "/x")}) == 1
    assert '"tool":"scim"' in (logged := logs())
    assert scim.token not in logged


@thorough
def test_only_an_admin_sets_the_token_and_no_key_can_be_it(world):
    member = world.connect("own", user=DEV, member_rights=True)
    with refused("permission_denied"):
        world.admin("scim/set_token", by=member, key_hash=hash_key(new_key()))
    for key in (world.key(member), world.operator_key):
        with refused("already_exists"):
            world.admin("scim/set_token", key_hash=hash_key(key))


@thorough
def test_a_token_that_ends_during_a_request_writes_nothing(world, scim, key):
    dev = scim.user(DEV)
    with world.wire.before("TransactWriteItems", lambda: world.admin("scim/end_token")):
        scim.patch(dev, op("replace", "active", False), status=401)
    assert works(world, key)


@thorough
def test_a_restore_brings_back_the_token_users_and_groups(world, scim, cli, relay, tmp_path):
    scim.map(Web="engineering")
    ann = scim.user("ann@acme.example", active=False)
    scim.patch(ann, op("replace", "userName", "lee@acme.example"))
    group = scim.group("Web", ann)
    cli("backup", tmp_path / "backup")
    relay.stack = (fresh := World()).stack
    cli("restore", tmp_path / "backup", APISTASH_KEY=fresh.operator_key)
    again = Scim(fresh, scim.token)
    for path in ("/Users", "/Groups"):
        assert again.get(path) == scim.get(path)
    assert len(again.found("Users", 'userName eq "lee@acme.example"')) == 1
    again.patch(group, op("remove", "members", values(ann)))
    assert again.member("ann@acme.example")["teams"] == []


@thorough
def test_nothing_is_read_or_written_until_a_restore_finishes(world, scim, empty):
    entries = world.admin("backup/read", account=None, section="accounts", format=3)["items"]
    restoring = {"backup_id": "0" * 64, "format": 2}
    empty.admin("restore/begin", account=None, **restoring)
    mine = [each for each in entries if each["record"]["tenant"]["slug"] == "example"]
    empty.admin("restore/write", account=None, entries=mine, **restoring)
    again = Scim(empty, scim.token)
    again.get("/Users", 503)
    assert "restore" in again.user(DEV, 503)["detail"]
    empty.admin("restore/finish", account=None, **restoring)
    again.user(DEV)


@thorough
def test_a_deleted_account_leaves_nothing_of_scims(world, scim):
    scim.group("Web", scim.user("ann@acme.example"))

    def kept():
        stored = [str(item) for table, item in world.items() if "audit" not in table.lower()]
        return [item for item in stored if "ann@acme" in item or '"Web"' in item]

    assert len(kept()) > 2
    world.admin("accounts/delete")
    assert kept() == []


@thorough
def test_signing_in_never_loads_the_scim_library():
    check = "import sys, apistash_auth.{}; print('scim2_models' in sys.modules)"
    for module, loads in (("door", "False"), ("scim.endpoint", "True")):
        command = [sys.executable, "-c", check.format(module)]
        said = subprocess.check_output(command, cwd=ROOT / "functions/auth", text=True)
        assert said.strip() == loads


@thorough
def test_the_stored_backup_opens_whole(cli, relay, empty):
    relay.stack = empty.stack
    cli("restore", ROOT / "tests/formats/2/scim.jsonl", APISTASH_KEY=empty.operator_key)
    scim = Scim(empty, "aps_scim_sample")
    [user], [group] = scim.get("/Users")["Resources"], scim.get("/Groups")["Resources"]
    assert scim.found("Users", 'userName eq "lee@acme.example" and active eq false') == [user]
    assert (group["externalId"], group["members"][0]["value"]) == ("g1", user["id"])
    assert scim.member("ann@acme.example")["teams"] == ["web"]
    assert scim.member("bob@acme.example")["deactivated"]
