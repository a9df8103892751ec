"""Custom Tools as callers meet them: which are offered, and all that one needs in order to run."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import cast

from apistash import Json
from apistash.access import rules
from apistash.access.rules import Caller
from apistash.clients.tool_schema import advertised
from apistash.models.definitions.custom_tool import CustomTool, mcp_name
from apistash.models.errors import Refusal, no_such_tool
from apistash.models.records.core import Head, Secret
from apistash.services.call import Call
from apistash.services.log_notes import note_load
from apistash.services.session.pages import page_of, position_of, visible_page
from apistash.services.versions.load import definition_of
from apistash.store.failures import Stale
from apistash.store.snapshot import Snapshot


@dataclass(frozen=True)
class Cleared:
    """A tool that this caller may run now, with the values of its secrets."""

    tool: CustomTool
    secrets: dict[str, str] = field(repr=False)


def offered_page(
    call: Call, caller: Caller, served: list[Head], cursor: str | None, retired: Collection[str]
) -> tuple[list[Json], str | None]:
    def offered(caller: Caller, head: Head) -> bool:
        name = mcp_name(head.space, head.name)
        return rules.visible(caller, head) and rules.admitted(caller, name) and name not in retired

    heads, more = page_of(caller, sorted(served, key=position_of), cursor, "", offered)
    outlines = call.store.texts.load([(head.id, head.outline) for head in heads])
    return [_described(*pair) for pair in zip(heads, outlines, strict=True)], more


def _described(head: Head, outline: Json) -> Json:
    reads = outline["method"] == "GET"
    return {
        "name": mcp_name(head.space, head.name),
        "title": head.space.prefix + head.name,
        "description": head.description,
        "inputSchema": advertised(outline["input_schema"]),
        "annotations": {"readOnlyHint": reads, "destructiveHint": not reads, "openWorldHint": True},
    }


def find(call: Call, name: str, retired: Collection[str]) -> tuple[Head, CustomTool]:
    """Finds a tool by its MCP name. Unknown, hidden, retired and not admitted get one answer."""
    call = call.governed(name)

    def named(caller: Caller, head: Head) -> bool:
        return rules.visible(caller, head) and mcp_name(head.space, head.name) == name

    heads, _ = visible_page(call, "tools", None, may_see=named)
    if len(heads) != 1 or name in retired:
        raise no_such_tool()
    [head] = heads
    call.notes.update(custom_tool=name, version=head.active)
    return head, cast("CustomTool", definition_of(call.store, head))


def clear(call: Call, head: Head, tool: CustomTool) -> Cleared:
    """Checks the tool, its host and its secrets' hosts in one snapshot."""

    def view(snapshot: Snapshot, caller: Caller) -> list[Secret] | None:
        account = snapshot.account(caller.tenant.slug)
        secrets = {name: snapshot.secret(caller.tenant.id, name) for name in tool.secrets}
        now = rules.served(caller, snapshot.head(head.space, "tools", head.name, drafts=True))
        if now is None or (now.id, now.digest) != (head.id, head.digest):
            return None
        if account is None or tool.host not in account.hosts:
            raise _not_ready(f"An admin must allow the host {tool.host}.")
        for name, secret in secrets.items():
            if secret is None or secret.host != tool.host:
                raise _not_ready(f"An admin must set the secret '{name}' for {tool.host}.")
        return [secret for secret in secrets.values() if secret]

    if (secrets := call.governed(mcp_name(head.space, head.name)).read(view)) is None:
        raise Stale
    values = {each.name: call.store.vault.get(each.account, each.id) for each in secrets}
    if None in values.values():
        raise Stale  # replaced since the snapshot
    note_load(call.notes, head)
    return Cleared(tool, cast("dict[str, str]", values))


def _not_ready(remedy: str) -> Refusal:
    return Refusal("permission_denied", f"Nothing was sent. {remedy}")
