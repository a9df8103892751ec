"""Brings a stack up on a data folder: its operator key, and at first the demo organization."""

import json
from contextlib import suppress
from dataclasses import dataclass, field

from botocore.exceptions import BotoCoreError, ClientError

from apistash.models.errors import Refusal
from apistash.models.keys import new_key
from apistash.operations import ops
from apistash_cli.local import demo as demo_data
from apistash_cli.local.folder import Folder
from apistash_cli.local.stack import Stack
from apistash_cli.remote.api import Api, Refused
from apistash_cli.remote.logins import operator_key_file
from apistash_cli.system.disk import write_whole
from apistash_cli.system.failure import Failure


@dataclass(frozen=True)
class Started:
    stack: Stack
    operator_key: str = field(repr=False)
    demo_key: str | None = field(repr=False)


def start(folder: Folder, dynamodb_url: str | None, *, demo: bool) -> Started:
    try:
        stack = Stack(folder, dynamodb_url)
    except (BotoCoreError, ClientError) as error:
        raise Failure(f"Cannot use DynamoDB at {dynamodb_url} ({type(error).__name__}).") from None
    key_file = operator_key_file(folder.path)
    if not key_file.exists():
        write_whole(key_file, new_key().encode(), private=True)
    operator_key = key_file.read_text().strip()
    stack.install_operator_key(operator_key)
    with suppress(Refusal):  # it is logged, and a server that cannot tidy up can still serve
        stack.invoke("ManageFunction", {"sweep": True})  # as the template's schedule would
    if folder.get("started") is None:
        if demo:
            # Kept first, so that a start that is cut off loses no key and the next one finishes.
            made = {name: new_key() for name in demo_data.connection_names()}
            folder.set("demo_keys", keys := folder.get("demo_keys") or json.dumps(made))
            demo_data.load(stack, operator_key, json.loads(keys))
        folder.set("started", "yes")
    demo_key = json.loads(folder.get("demo_keys") or "{}").get(demo_data.CONNECTION)
    return Started(stack, operator_key, demo_key if demo_key and _works(stack, demo_key) else None)


def _works(stack: Stack, key: str) -> bool:
    try:
        Api("http://localhost", key, transport=stack).admin(ops.whoami())
    except Refused:
        return False
    return True
