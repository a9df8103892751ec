"""`push` from a git address, pinned entries of a workspace file, and `apistash upstream`."""

import json
import os
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from apistash.models.upstream import without_credentials
from tests.support.files import skill, tree, write
from tests.support.plugins import kit, manifest, under
from tests.support.upstream import Theirs
from tests.support.visitor import Visitor

thorough = pytest.mark.thorough
NOTES = "skills/pdf/notes.txt"


@pytest.fixture
def theirs(tmp_path):
    files = skill("pdf", {"notes.txt": "one\ntwo\nthree\nfour\nfive\n"}) | skill("xls")
    files |= {"LICENSE": "MIT\nPermission is hereby granted, free of\ncharge, to all"}
    return Theirs(tmp_path / "theirs", files | {"agents/critic.md": "Criticize."})


def shown(cli, type="skills", name="pdf"):
    return cli(type, "show", name, "--json").json


def publish(cli, ran):
    for each in ran.json["updated"]:
        cli("proposals", "approve", each["proposal"])
        cli("proposals", "publish", each["proposal"])


def edit_here(cli, tmp_path, old, new):
    cli("export", tmp_path / "mine", "--type", "skills")
    notes = tmp_path / "mine" / NOTES
    notes.write_text(notes.read_text().replace(old, new))
    cli("push", notes.parent, "--overwrite")


@thorough
def test_a_commit_becomes_a_proposal_that_keeps_the_changes_made_here(world, cli, theirs, tmp_path):
    cli("push", theirs.address, "--ref", "main", "--path", "skills/pdf")
    came = {"repository": theirs.address, "path": "skills/pdf", "license": "MIT"}
    assert shown(cli)["upstream"].items() >= (came | {"commit": theirs.first}).items()
    theirs.commit({"skills/xls/more.txt": ""})
    assert "0 of 1 item moved" in cli("upstream", "check").out
    edit_here(cli, tmp_path, "one", "ONE")
    commit = theirs.commit({NOTES: "one\ntwo\nthree\nfour\nFIVE\n"}, "Shout")
    told = cli("upstream", "check", code=3).out
    assert [text in told for text in ("A: Shout", "+FIVE", "changed here too")] == [True] * 3
    ran = cli("upstream", "update", "--json")
    assert cli("upstream", "update", "skills:pdf", "--json").json == ran.json
    assert "FIVE" not in cli("skills", "cat", "pdf", "notes.txt").out
    page = Visitor(world).read(f"proposal?id={ran.json['updated'][0]['proposal']}")
    assert f"commit {commit} of main . Licence: MIT" in page
    publish(cli, ran)
    assert cli("skills", "cat", "pdf", "notes.txt").out == "ONE\ntwo\nthree\nfour\nFIVE\n"
    assert "changed here since" in Visitor(world).read(
        "item?type=skills&space=organization&name=pdf"
    )
    cli("upstream", "check")
    cli("skills", "rollback", "pdf")
    assert shown(cli)["upstream"]["commit"] == theirs.first
    cli("upstream", "check", code=3)


@thorough
def test_a_clash_is_shown_and_nothing_is_proposed_until_a_side_is_taken(cli, theirs, tmp_path):
    cli("push", theirs.address)
    edit_here(cli, tmp_path, "one", "mine")
    theirs.commit({NOTES: "theirs\ntwo\nthree\nfour\nFIVE\n", "agents/critic.md": "Praise."})
    told = cli("upstream", "update", code=1).out
    assert "-mine\n+theirs" in told
    assert [each["name"] for each in cli("proposals", "list", "--json").json] == ["critic"]
    publish(cli, cli("upstream", "update", "--take", "ours", "--json"))
    assert cli("skills", "cat", "pdf", "notes.txt").out == "mine\ntwo\nthree\nfour\nFIVE\n"
    assert shown(cli, "agents", "critic")["identity"] == "Praise."


@thorough
def test_apply_keeps_to_the_lock_and_pull_moves_it_to_what_was_published(cli, theirs, tmp_path):
    entries = f"skills:\n  - {{git: '{theirs.address}', ref: main, folder: skills/*}}\n"
    workspace = write(tmp_path / "ours", {"w.yaml": f"account: example\n{entries}"}) / "w.yaml"
    lock = workspace.with_name("w.lock")
    cli("apply", workspace, "--dry-run")
    assert not lock.exists()
    cli("apply", workspace)
    pinned = lock.read_text()
    commit = theirs.commit({NOTES: "new\n", "skills/xls/unread.txt": ""} | skill("doc"))
    cli("apply", workspace, "--dry-run", "--exit-code")
    lock.unlink()
    assert "w.lock has no pin for it" in cli("apply", workspace, code=1).err
    lock.write_text(pinned)
    publish(cli, cli("upstream", "update", "pdf", "--json"))
    assert "apistash pull" in cli("apply", workspace, code=1).err
    cli("pull", workspace)
    pins = {each["path"]: each["commit"] for each in json.loads(lock.read_text())["sources"]}
    assert pins == {"skills/*": theirs.first, "skills/pdf": commit}
    cli("apply", workspace)
    edit_here(cli, tmp_path, "new", "mine")
    assert "stays so" in cli("apply", workspace).err
    found = cli("skills", "list", "--json").json
    assert {each["name"]: each["version"] for each in found} == {"pdf": 3, "xls": 1}
    assert "must not read" in cli("apply", workspace, "--space", "organization", code=1).err


@thorough
def test_files_come_as_committed_and_no_filter_hook_or_link_is_used(cli, tmp_path):
    ran = tmp_path / "ran"
    hook = write(tmp_path, {"hooks/post-checkout": f"#!/bin/sh\ntouch {ran}\n"}) / "hooks"
    theirs = Theirs(tmp_path / "theirs", under("kit", kit()) | under("linked", manifest("linked")))
    (theirs.folder / "linked/private").symlink_to(hook / "post-checkout")
    theirs.commit({"kit/.gitattributes": "* eol=crlf filter=x\n", "kit/.gitignore": "*.py\n"})
    settings = f'[core]\nhooksPath = {hook}\n[filter "x"]\nsmudge = touch {ran}\n'
    config = str(write(tmp_path, {"config": settings}) / "config")
    told = cli("push", theirs.address, code=1, GIT_CONFIG_GLOBAL=config).err
    assert "theirs/linked: private is a link or a submodule; clone the repository" in told
    assert not ran.exists()
    cli("export", tmp_path / "out", "--type", "plugins")
    assert tree(tmp_path / "out/plugins/kit") == tree(theirs.folder / "kit")
    theirs.git("-c", f"include.path={config}", "checkout", "-q", "-b", "control")
    assert ran.exists()


@thorough
def test_a_plugin_that_was_put_together_is_followed_too(cli, theirs):
    entry = {"name": "papers", "source": "./", "skills": ["./skills/pdf"]}
    listing = {".claude-plugin/marketplace.json": json.dumps({"plugins": [entry]})}
    theirs.commit(listing | {".claude/commands/go.md": "Go."})
    cli("push", theirs.address)
    cli("push", theirs.address, "--as-plugin", "own")
    theirs.commit({"skills/xls/more.txt": ""})
    cli("upstream", "check")
    theirs.commit({NOTES: "new\n", ".claude/commands/go.md": "Stop."})
    publish(cli, cli("upstream", "update", "--json"))
    assert cli("plugins", "cat", "papers", NOTES).out == "new\n"
    assert cli("plugins", "cat", "own", "commands/go.md").out == "Stop."


@thorough
def test_a_rewritten_history_and_a_removed_item_are_named_and_stop_no_other(cli, theirs):
    cli("push", theirs.address)
    theirs.git("rm", "-rq", "skills/xls")
    theirs.commit({NOTES: "new\n"})
    ran = cli("upstream", "check", "--json", code=3)
    assert [each["name"] for each in ran.json["moved"]] == ["pdf"]
    assert "has no skills/xls" in ran.json["failed"][0]["reason"]
    theirs.git("checkout", "-q", "--orphan", "anew")
    theirs.commit({})
    for step in ("branch -M main", "reflog expire --expire=now --all", "gc -q --prune=now"):
        theirs.git(*step.split())
    assert "history was rewritten" in cli("upstream", "update", "pdf", code=1).err


@thorough
@pytest.mark.parametrize(
    ("arguments", "told"),
    [
        (["--ref", "main", "--", "--upload-pack=x"], "is no git address"),
        (["ssh://-oX=y/z"], "is no git address"),
        (["ext::true"], "is no git address"),
        (["THEIRS", "--ref=--upload-pack=x"], "is no branch, tag or commit"),
        (["THEIRS", "--ref", "none"], "couldn't find remote ref none"),
        (["THEIRS", "--path", "../x"], "no path inside the repository"),
        (["THEIRS", "--path", "none"], "has no none"),
    ],
)
def test_an_address_or_a_ref_is_never_an_option(cli, theirs, arguments, told):
    given = [theirs.address if each == "THEIRS" else each for each in arguments]
    assert told in cli("push", *given, code=1).err


@contextmanager
def git_host(answer):
    handler = type("Handler", (BaseHTTPRequestHandler,), {"do_GET": answer, "log_message": print})
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield f"127.0.0.1:{server.server_port}/a.git"
        finally:
            server.shutdown()


@thorough
def test_a_repository_that_is_slow_huge_or_locked_gives_a_clear_error(cli, theirs):
    with git_host(lambda request: request.rfile.read(1)) as host:  # until git is ended
        assert "too slow" in cli("push", f"http://{host}", code=1, APISTASH_GIT_SECONDS="2").err
    with git_host(lambda request: request.send_error(401)) as host:
        for user in ("", "me:hunter2@"):
            ran = cli("push", f"http://{user}{host}", code=1)
            assert f"http://{host} cannot be read: it asks for a password" in ran.err
            assert "hunter2" not in ran.err
    theirs.commit({"large": os.urandom(1_500_000)})
    ran = cli("push", theirs.address, code=1, APISTASH_GIT_MEGABYTES="1")
    assert "over the limit of 1 MB" in ran.err


def test_a_password_with_a_slash_is_not_repeated(cli):
    ran = cli("push", "http://me:hun/ter2@127.0.0.1:1/a.git", code=1)
    assert "The password for http://127.0.0.1:1/a.git has a slash" in ran.err
    assert "ter2" not in ran.out + ran.err


def test_credentials_in_an_address_are_never_stored(world):
    for address, stored in {
        "https://token@host/a.git?key=1": "https://host/a.git",
        "https://me:p@ss@host/a@b": "https://host/a@b",
        "https://me:a/b+c@host/a@b": "https://host/a@b",
        "https://host:8443/a@b": "https://host:8443/a@b",
        "https://[::1]/a@b": "https://[::1]/a@b",
        "ssh://git:secret@host/a": "ssh://git@host/a",
        "git@host:a/b.git": "git@host:a/b.git",
    }.items():
        assert without_credentials(address) == stored
    upstream = {"repository": "https://me:x@host/a", "commit": "a" * 40, "digest": "a" * 64}
    request = {
        "type": "agents",
        "name": "a",
        "definition": {"identity": "A."},
        "account": "example",
    }
    answer = world.post("/v1/admin/content/put", "administrator", request | {"upstream": upstream})
    assert "must hold no user, password or query" in answer.text
