"""`apistash call`."""

import json
from typing import Annotated, Any

import typer

from apistash_cli.commands.options import JsonOption
from apistash_cli.remote import logins, mcp_client
from apistash_cli.system import output, readable
from apistash_cli.system.disk import read_input
from apistash_cli.system.failure import Failure

MAX_ARGUMENT_BYTES = 6 * 1024 * 1024  # all that Lambda takes


def call(
    tool: Annotated[
        str | None, typer.Argument(help="The tool's name. With none, it lists the tools.")
    ] = None,
    arguments: Annotated[
        str,
        typer.Argument(
            metavar="JSON", help="Its arguments, or - to read them from standard input."
        ),
    ] = "{}",
    as_json: JsonOption = False,
) -> None:
    """Call a tool over MCP, as an agent would."""
    api = logins.mcp_api()
    if tool is None:
        tools = list(mcp_client.pages(api, "tools/list", "tools"))
        rows = ([each["name"], each.get("title")] for each in tools)
        output.listing(as_json, tools, ["tool", "title"], rows, "No tools.")
        return
    result = mcp_client.call_tool(api, tool, json_argument(arguments))
    if as_json:
        output.print_json(result)
    else:
        readable.show(result)


def json_argument(text: str) -> Any:
    try:
        return json.loads(read_input(MAX_ARGUMENT_BYTES) if text == "-" else text)
    except (ValueError, RecursionError) as error:
        example = """'{"primary_agent": true}'"""
        raise Failure(
            f"The arguments are not valid JSON ({error}). Write them like {example}."
        ) from None
