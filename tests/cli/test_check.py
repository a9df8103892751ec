"""`apistash check`, against the local server and against a stack with one thing broken."""

import json
import logging
import signal
import subprocess
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from apistash.operations import ops
from apistash_cli.check.steps import STEPS
from apistash_cli.local import template
from apistash_cli.local.subscription import Subscription
from tests.support.command import APISTASH, as_in_a_terminal, serving
from tests.support.webhooks import deliver
from tests.support.wire import error

pytestmark = pytest.mark.thorough

FOLDERS = {name: Path(each["CodeUri"]).name for name, each in template.functions().items()}


@pytest.fixture
def front(world, relay, cli, tmp_path):
    """Stands before `world`'s functions, and feeds the usage and webhooks functions.

    `hook(function, event)` can answer in a function's place.
    """

    class Front:
        hook = staticmethod(lambda function, event: None)

        def invoke(self, function, event):
            answer = self.hook(function, event) or world.stack.invoke(function, event)
            if function == "BootstrapFunction":
                subscription.deliver(world.stack)
            if event["rawPath"].endswith("webhooks/test"):
                deliver(world)
            return answer

    subscription, relay.stack = Subscription(tmp_path), Front()
    log, feed = logging.getLogger("bootstrap"), logging.Handler()
    feed.emit = lambda record: subscription.offer(log.handlers[0].format(record))
    log.addHandler(feed)
    yield relay.stack
    log.removeHandler(feed)


def stored(world):
    """The keys of all that is stored, but for the audit log and the counts, which stay."""
    kept = ("apistash-audit", "apistash-usage")
    keys = {
        (item["pk"]["S"], item["sk"]["S"]) for table, item in world.items() if table not in kept
    }
    return keys | set(world.stack.parameter_store.values)


def with_status(report, status):
    return [step for step in report["steps"] if step["status"] == status]


def test_every_function_has_a_step():
    assert {step.function for step in STEPS} == set(FOLDERS.values())


def test_it_passes_against_the_local_server_with_no_setting(tmp_path):
    with serving(tmp_path / "data") as server:
        ran = subprocess.run([*APISTASH, "check"], capture_output=True, text=True)
    *lines, _, verdict = ran.stdout.splitlines()
    assert {line.split()[0] for line in lines} == {"passed"}, ran.stdout
    assert (ran.returncode, verdict) == (0, f"{server.url} passed the check.")


def test_a_failure_of_the_local_server_names_its_log_file(tmp_path, cli):
    with serving(tmp_path / "data", "--empty") as server:
        (tmp_path / "data" / "usage.waiting").mkdir()  # so that no line reaches the function
        said = cli("check", "--wait", 4, code=1, APISTASH_URL=server.url, APISTASH_KEY=server.key)
    assert f"Log: {tmp_path / 'data' / 'server.log'}\n" in said.out
    assert said.out.endswith("failed the check, in: usage.\n")


def test_it_leaves_nothing_behind_and_shows_no_secret(world, cli, front):
    before, sent = stored(world), set()
    front.hook = lambda _, event: sent.add(event["headers"].get("authorization", "")[7:])
    ran = cli("check", "--json")
    assert with_status(ran.json, "passed") == ran.json["steps"]
    assert stored(world) == before
    assert len(sent - {""}) >= 4
    assert not [key for key in sent - {""} if key in ran.out + ran.err]


@pytest.mark.parametrize("function", FOLDERS)
def test_it_names_the_function_that_cannot_start(world, cli, front, function):
    def crash(_):
        raise ImportError("as a bundle for the wrong processor does")

    class Broken:
        invoke = staticmethod(crash)

    before = stored(world)
    world.stack.functions[function] = Broken
    if function in ("UsageFunction", "WebhooksFunction"):  # nobody waits for their answers
        Broken.invoke = staticmethod(lambda _: {})
    report = cli("check", "--json", "--wait", 0, code=1).json
    assert (report["ok"], report["failed"]) == (False, [FOLDERS[function]])
    first = with_status(report, "failed")[0]
    assert ("subscription" if function == "UsageFunction" else "could not start") in first["cause"]
    assert ("UsageLogs" if function == "UsageFunction" else "FunctionLogs") in first["log"]
    assert function in first["log"]
    assert stored(world) == before


def test_a_role_that_lacks_a_permission_is_told_from_a_crash(world, cli, front):
    def deny(function, event):
        if function == "DeliveryFunction":
            with world.wire.hooked(lambda *_: error("AccessDeniedException")):
                return world.stack.invoke(function, event)
        return None

    front.hook = deny
    [failure] = with_status(cli("check", "--json", code=1).json, "failed")
    assert (failure["function"], "permission" in failure["cause"]) == ("delivery", True)
    assert f"Request ID: {failure['request_id']}" in failure["problem"]


def test_a_renamed_header_is_reported_and_is_no_failure(world, cli, front):
    def rename(function, event):
        answer = world.stack.invoke(function, event)
        if challenge := answer["headers"].pop("www-authenticate", None):
            answer["headers"]["x-amzn-remapped-www-authenticate"] = challenge
        return answer

    front.hook = rename
    [warning] = with_status(cli("check", "--json").json, "warning")
    assert ("WWW-Authenticate" in warning["step"], "renames" in warning["cause"]) == (True, True)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda event: event["headers"].update(host="inner.example"), "Host header"),
        (lambda event: event.pop("cookies", None) and None, "drops cookies"),
        (
            lambda event: {"statusCode": 403} if len(event.get("body", "")) > 1e6 else None,
            "firewall",
        ),
        (lambda event: {"statusCode": 200} if event["rawPath"] == "/healthz" else None, "proxy"),
    ],
)
def test_it_says_what_a_proxy_in_front_breaks(cli, front, change, cause):
    front.hook = lambda _, event: change(event)
    assert cause in with_status(cli("check", "--json", code=1).json, "failed")[0]["cause"]


@pytest.mark.parametrize("key", ["assigned", "wrong"])
def test_it_needs_the_operator_key(world, cli, key):
    ran = cli("check", code=1, APISTASH_KEY=world.key(key))
    assert ("operator key" in ran.err, ran.out) == (True, "")


def test_it_finds_the_saved_operator_key_behind_a_later_login(world, cli, front, relay):
    world.connect("boss", admin=True)
    for key in (world.operator_key, world.key("boss")):
        cli("login", relay.url, stdin=key, APISTASH_KEY="")
    assert cli("whoami", "--json", APISTASH_KEY="").json["role"] == "admin"
    assert cli("check", "--json", APISTASH_KEY="").json["ok"]


def test_a_server_that_is_not_there_is_no_functions_fault(cli):
    ran = cli("check", code=1, APISTASH_URL="http://127.0.0.1:1")
    assert ("Cannot reach" in ran.err, ran.out) == (True, "")


@contextmanager
def held_at_its_sync(front):
    """Yields a running check that has made its account, and waits for an answer."""
    reached, go_on = threading.Event(), threading.Event()
    answer = front.invoke

    def hold(function, event):
        if function == "DeliveryFunction" and not reached.is_set():
            reached.set()
            go_on.wait()
        return answer(function, event)

    front.invoke = hold
    command = [*APISTASH, "check", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, preexec_fn=as_in_a_terminal) as process:
        try:
            assert reached.wait(120)
            yield process
        finally:
            go_on.set()
        process.report = process.stdout.read()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_an_interrupted_run_cleans_up(world, front, number):
    before = stored(world)
    with held_at_its_sync(front) as process:
        assert stored(world) > before
        process.send_signal(number)
        assert process.wait() != 0
    assert stored(world) == before


def test_what_a_killed_run_left_is_removed_by_the_next(world, cli, front):
    before = stored(world)
    with held_at_its_sync(front) as process:
        process.kill()
    assert stored(world) > before
    cli("check")
    assert stored(world) == before


def test_its_account_is_not_one_to_choose_from(world, cli, front):
    for each in world.api().pages(ops.accounts.list()):
        if each["account"] != "example":
            world.admin("accounts/delete", account=each["account"])
    with held_at_its_sync(front):
        assert len(cli("accounts", "list", "--json").json) == 2
        assert "engineering" in cli("teams", "list", APISTASH_ACCOUNT="").out


def test_another_machines_account_is_removed_only_once_it_is_old(world, cli, front, tmp_path):
    old, lookalike = f"apistash-check-{int(time.time()) - 3600}-0123abcd", "apistash-check-ours"
    for slug in (old, lookalike):
        world.admin("accounts/put", account=slug)
    with held_at_its_sync(front) as process:
        cli("check", XDG_CONFIG_HOME=str(tmp_path / "another machine"))
    assert json.loads(process.report)["ok"]
    slugs = [each["account"] for each in world.api().pages(ops.accounts.list())]
    assert [slug for slug in slugs if slug.startswith("apistash-")] == [lookalike]
