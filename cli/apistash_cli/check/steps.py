"""The check's steps, in order. A feature adds a function that takes a `Probe`, and a row here."""

from collections.abc import Callable
from typing import NamedTuple

from apistash_cli.check import (
    account,
    content,
    gateway,
    installer,
    library,
    people,
    plugins,
    webhooks,
)
from apistash_cli.check.probe import Probe

Action = Callable[[Probe], None]


class Step(NamedTuple):
    # The folder under functions/ that is named if the step fails.
    function: str
    title: str
    action: Action
    # The step is skipped unless these passed, so that it is not blamed for another's fault.
    needs: tuple[Action, ...] = (content.write,)


STEPS = (
    Step("manage", "Make an account, an Agent and a key", content.write, ()),
    Step("manage", "Save a Custom Tool and its secret", content.save_custom_tool),
    Step("bootstrap", "Load the role at /v1/bootstrap", content.bootstrap),
    Step("bootstrap", "Send 4 MB through the gateway", gateway.large_request, (content.bootstrap,)),
    Step("agent_context", "Load a component at /v1/agent_context", content.agent_context),
    Step("delivery", "Sync, as the hook does", content.sync),
    Step("delivery", "Download a Plugin", plugins.store_and_download, (content.sync,)),
    Step("custom_tool", "Read a tool's secret", content.custom_tool, (content.save_custom_tool,)),
    Step("mcp", "Answer /healthz", gateway.health, ()),
    Step(
        "mcp",
        "Load the role and a component",
        content.read_over_mcp,
        (content.write, gateway.health),
    ),
    Step("mcp", "Search the library", library.find_and_fetch, (content.read_over_mcp,)),
    Step("mcp", "Hand a write to manage", content.write_over_mcp, (content.read_over_mcp,)),
    Step(
        "mcp",
        "Hand a call to custom_tool",
        content.custom_tool_over_mcp,
        (content.read_over_mcp, content.custom_tool),
    ),
    Step("mcp", "Get gzip through the gateway", gateway.compression, (content.read_over_mcp,)),
    Step("mcp", "Get WWW-Authenticate through the gateway", gateway.challenge, (gateway.health,)),
    Step("auth", "Know its own address", gateway.own_address, ()),
    Step(
        "auth",
        "Accept an invitation, get a token and renew it",
        people.invitation,
        (content.write, gateway.own_address),
    ),
    Step("auth", "Add and find a user by SCIM", people.scim, (content.write, gateway.own_address)),
    Step("dashboard", "Sign in, show a page and sign out", people.dashboard),
    Step("installer", "Download the install script and the command", installer.download, ()),
    Step("webhooks", "Send a test from the audit table's stream", webhooks.send_test),
    Step("usage", "Count a call from the log", content.count, (content.bootstrap,)),
)
# It runs last, whatever happened before.
CLEAN_UP = Step("manage", "Remove the account", account.remove, ())
