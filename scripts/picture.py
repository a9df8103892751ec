"""Makes the README's picture: a maintainer's view of a proposal, on the demo.

Run it as `uv run python -m scripts.picture`. It needs `chromium` on the PATH.
"""

import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright
from pydantic_core import from_json

from apistash import Json
from apistash.models.keys import hash_key, new_key
from apistash.operations import ops
from apistash_cli.local.demo import ACCOUNT
from apistash_cli.remote.api import Api

PICTURE = Path(__file__).parents[1] / "docs" / "images" / "dashboard.png"
RULE: Json = {
    "account": ACCOUNT,
    "type": "rules",
    "space": "organization",
    "name": "passenger-data",
}


@contextmanager
def demo_server() -> Iterator[tuple[str, str]]:
    """Yields the URL and the operator's key of a throwaway `apistash serve`."""
    serve = [sys.executable, "-m", "apistash_cli", "serve", "--json", "--port", "0"]
    with (
        tempfile.TemporaryDirectory() as home,  # for its data, and for the login that it saves
        subprocess.Popen(
            [*serve, "--data", Path(home, "data")], env={"HOME": home}, stdout=subprocess.PIPE
        ) as server,
    ):
        try:
            assert server.stdout is not None
            ready = from_json(server.stdout.readline())
            yield ready["url"], ready["key"]
        finally:
            server.send_signal(signal.SIGINT)


def key_of(operator: Api, name: str) -> str:
    key, user = new_key(), f"{name}@{ACCOUNT}.example"
    request = ops.connections.create(account=ACCOUNT, name=name, user=user, member_rights=True)
    operator.admin(request.but(capabilities=["agents"], key_hash=hash_key(key)))
    return key


def propose(url: str, operator: Api) -> tuple[str, str]:
    """Has a developer propose a fix. Returns the proposal's ID and a maintainer's key."""
    lead = f"lead@{ACCOUNT}.example"
    operator.admin(ops.members.put(account=ACCOUNT, user=lead, maintains=["organization"]))
    rule = operator.admin(ops.content.get(**RULE))["definition"]
    rule["instructions"] = rule["instructions"].replace("a ticket", "a ticket, a chat")
    note = "An agent pasted a passenger's address into the on-call channel."
    developer = Api(url, key_of(operator, "developer"))
    made = developer.admin(ops.proposals.create(**RULE, definition=rule, note=note))
    return made["proposal"]["id"], key_of(operator, "lead")


def main() -> None:
    with demo_server() as (url, operator_key), sync_playwright() as playwright:
        proposal, key = propose(url, Api(url, operator_key))
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-background-networking"]
        )
        page = browser.new_page(viewport={"width": 1340, "height": 614}, device_scale_factor=1.5)
        page.request.post(f"{url}/dashboard", form={"key": key})
        page.goto(f"{url}/dashboard/accounts/{ACCOUNT}/proposal?id={proposal}")
        page.screenshot(path=PICTURE)
        browser.close()


if __name__ == "__main__":
    main()
