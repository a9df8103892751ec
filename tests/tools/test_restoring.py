"""A restore that is cut off: what is refused meanwhile, and the ways on."""

import json

import pytest

from tests.support.world import CONTRACT, World, refused

BACKUP = {"account": None, "backup_id": "0" * 64}


@pytest.fixture
def entries(world, cli, tmp_path):
    """A backup's entries of the account `example`."""
    world.admin("accounts/delete", account="solo")
    cli("backup", file := tmp_path / "backup.jsonl")
    lines = [json.loads(line) for line in file.read_text().splitlines()]
    return [line for line in lines if line.get("kind") not in (None, "audit")]


def write(target, entries):
    for entry in entries:
        account = None if entry["kind"] == "account" else "example"
        target.admin("restore/write", **BACKUP | {"account": account}, entries=[entry])


def cut_off(entries, count):
    target = World()
    target.admin("restore/begin", **BACKUP)
    write(target, entries[:count])
    return target


@pytest.mark.thorough
def test_other_writes_and_backups_are_refused_until_it_is_finished(world, entries):
    target = cut_off(entries, len(entries))
    target.keys = world.keys
    attempts = [
        lambda: target.put("new"),
        lambda: target.admin("accounts/put", account="other"),
        lambda: target.admin("backup/read", account=None, section="accounts", format=3),
        lambda: target.tool("writer", "create_agent", name="me/new", identity="x"),
    ]
    world.author("own")
    [writer] = [
        entry
        for entry in world.admin(
            "backup/read",
            account=None,
            format=3,
            section="connections",
            account_id=entries[0]["record"]["tenant"]["id"],
        )["items"]
        if entry["record"]["name"] == "writer"
    ]
    write(target, [writer])
    for attempt in attempts:
        with refused("restore_unfinished") as error:
            attempt()
        assert "apistash restore --abandon" in error["message"]
    target.admin("restore/finish", **BACKUP)
    assert all(attempt() for attempt in attempts)


def test_a_taken_address_is_skipped_only_if_it_holds_the_same(entries):
    target = cut_off(entries, 2)
    write(target, entries[:2])
    other = json.loads(json.dumps(entries[1]))
    other["record"]["space"]["id"] = "f" * 24
    with refused("already_exists"):
        write(target, [other])


@pytest.mark.thorough
def test_abandoning_removes_all_that_it_wrote_and_stops_its_run(entries, cli):
    up_to_a_first_version = [entry["kind"] for entry in entries].index("version") + 1
    target = cut_off(entries, up_to_a_first_version)
    assert "apistash-versions" in dict(target.items())
    with target.served() as url:
        login = {"APISTASH_URL": url, "APISTASH_KEY": target.operator_key}
        assert "(example)" in cli("restore", "--abandon", code=1, **login).err
        cli("restore", "--abandon", "--yes", **login)
    left = [item["sk"]["S"] for table, item in target.items() if table != "apistash-audit"]
    assert left == ["migration", "operator"]
    with refused("not_found"):
        write(target, entries[:1])
    assert target.apply(CONTRACT / "example-personal.yaml")


def test_abandoning_can_keep_what_is_there(entries):
    target = cut_off(entries, 2)
    assert target.admin("restore/abandon", account=None, keep_data=True)["done"]
    assert target.put("new")["changed"]
    assert len(target.admin("teams/list")["items"]) == 1
