"""Which login or key a project gets, among several."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from apistash_cli.laptop import credentials, project
from apistash_cli.system.failure import Failure
from apistash_cli.system.homes import config_home
from apistash_cli.system.state import short_id
from tests.support.laptop import write


def git(folder, *arguments):
    author = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run(["git", *author, *map(str, arguments)], cwd=folder, check=True)


@pytest.fixture
def repository(tmp_path, relay):
    def make(name, account="example"):
        (folder := tmp_path / name / "src").mkdir(parents=True)
        git(folder.parent, "init", "-q")
        git(folder.parent, "commit", "-q", "--allow-empty", "-m", "Start")
        settings = {"address": f"{relay.url}/o/{account}"} if account else {}
        write(folder.parent / ".apistash.json", settings)
        return folder.parent

    return make


def key_at(folder):
    return credentials.find(project.find(folder), "claude-code").token()


def test_each_project_gets_its_own_accounts_login(world, cli, log_in, repository, monkeypatch):
    ours, theirs = repository("ours"), repository("theirs", "solo")
    log_in("assigned")
    with pytest.raises(credentials.NoCredential, match=r"apistash login http.*/o/solo`"):
        key_at(theirs)
    log_in("solo")
    assert (key_at(ours / "src"), key_at(theirs)) == (world.key("assigned"), world.key("solo"))

    def account(**more):
        return cli("whoami", "--json", **{"APISTASH_ACCOUNT": ""} | more).json["account"]

    assert (account(), account(APISTASH_ACCOUNT="example")) == ("solo", "example")
    monkeypatch.chdir(ours / "src")
    assert account() == "example"
    assert "still logged in to" in cli("logout", APISTASH_ACCOUNT="").out
    assert (account(), key_at(theirs)) == ("solo", world.key("solo"))


def test_rotating_one_accounts_key_replaces_that_login_and_no_other(world, cli, log_in):
    log_in("boss")
    log_in("solo")
    cli("connections", "rotate", "boss", "--yes", "--account", "example", APISTASH_ACCOUNT="")
    for account, connection in (("example", "boss"), ("solo", "solo")):
        assert cli("whoami", "--json", APISTASH_ACCOUNT=account).json["connection"] == connection


def test_a_file_with_no_address_is_served_only_while_one_account_can_be_meant(
    world, log_in, repository, relay
):
    old = repository("old", account="")
    write(Path(config_home(), "saved-login.json"), {"url": relay.url, "key": world.key("assigned")})
    assert key_at(old) == world.key("assigned")
    log_in("solo")
    with pytest.raises(credentials.NoCredential, match="several accounts"):
        key_at(old)
    assert key_at(repository("new")) == world.key("assigned")


def test_a_projects_file_never_chooses_where_a_key_is_sent(world, log_in, repository, monkeypatch):
    write((folder := repository("a")) / ".apistash.json", {"address": "http://127.0.0.1:9/o/a"})
    monkeypatch.setenv("APISTASH_KEY", "aps_secret")
    for _ in ("with no login", "with one for another server"):
        with pytest.raises(credentials.NoCredential, match="Set APISTASH_URL"):
            key_at(folder)
        log_in("assigned")
    assert key_at(repository("b")) == "aps_secret"
    monkeypatch.setenv("APISTASH_URL", "http://127.0.0.1:9/o/a")
    assert key_at(folder) == "aps_secret"


@pytest.mark.parametrize("address", ["acme", "https://a/o/b`id`", "https://u@a/o/b", 1])
def test_an_address_that_is_none_is_named(tmp_path, address):
    write(tmp_path / ".apistash.json", {"address": address})
    with pytest.raises(Failure, match="must look like"):
        project.find(tmp_path)


def test_a_projects_key_holds_in_its_worktrees_and_an_admins_is_no_fallback(
    world, log_in, repository, relay, tmp_path
):
    log_in("boss")
    main, made = repository("main"), Path(config_home(), "connected-keys.json")
    made.write_text(json.dumps({"for main": "aps_made"}))
    bound = {"url": relay.url, "use": "for main", "made_with": short_id(world.key("boss"))}
    project.at(main).choose(**{"*": bound})
    git(main, "worktree", "add", "-q", tmp_path / "tree")
    (tmp_path / "tree/src").mkdir()
    assert project.find(tmp_path / "tree/src").root == tmp_path / "tree"
    assert key_at(tmp_path / "tree/src") == "aps_made"
    assert key_at(Path(shutil.move(main, tmp_path / "moved"))) == "aps_made"
    with pytest.raises(credentials.NoCredential, match="an administrator's"):
        key_at(repository("other"))


def test_a_repository_inside_a_project_is_not_connected(repository):
    (inner := repository("outer") / "vendor").mkdir()
    assert project.find(inner).root == inner.parent
    git(inner, "init", "-q")
    assert project.find(inner) is None


def test_no_key_is_sent_to_another_host_over_plain_http(cli):
    assert cli("whoami").out  # the control: the local server is plain HTTP too
    assert "is not HTTPS" in cli("login", "http://apistash.example.com/o/a", code=1).err
    assert "is not HTTPS" in cli("whoami", APISTASH_URL="http://apistash.example.com", code=1).err


@pytest.mark.parametrize("is_saved", [True, False])
def test_no_key_goes_over_plain_http_from_the_hook_or_a_saved_login(
    world, cli, relay, tmp_path, monkeypatch, is_saved
):
    write(tmp_path / ".apistash.json", {})

    def use(url):
        given = {"url": url, "key": world.key("assigned")}
        for name, value in given.items():
            monkeypatch.setenv(f"APISTASH_{name.upper()}", "" if is_saved else value)
        if is_saved:
            write(Path(config_home(), "saved-login.json"), given)

    use(relay.url)
    assert key_at(tmp_path) == world.key("assigned")
    assert "assigned" in cli("whoami").out
    use(relay.url.replace("127.0.0.1", "127.1"))  # our own server, by a name that is not exempt
    with pytest.raises(credentials.NoCredential, match="is not HTTPS"):
        key_at(tmp_path)
    assert "is not HTTPS" in cli("whoami", code=1).err
