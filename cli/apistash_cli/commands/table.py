"""The table of commands. It names their modules without importing them, so a start loads one."""

from importlib import import_module
from typing import Any, NamedTuple

import typer


class Entry(NamedTuple):
    # `module:name` under commands/: a function, a group, or what makes a type's group.
    target: str
    summary: str
    # The commands that join a group from other modules.
    more: tuple[str, ...] = ()


_TYPE = "content.items:commands_for"

PANELS: dict[str, dict[str, Entry]] = {
    "Set up this laptop": {
        "login": Entry("laptop.login:login", "Sign in through your browser, or save a key."),
        "connect": Entry(
            "laptop.connect:connect", "Give a project's sessions their role and rules."
        ),
        "sync": Entry("laptop.sync:sync", "Bring a client's role, Rules and skills up to date."),
        "doctor": Entry(
            "laptop.doctor:doctor", "Say what your clients will get, and what is wrong."
        ),
        "whoami": Entry("laptop.login:whoami", "Show which server commands use, and as whom."),
        "update": Entry("laptop.update:update", "Install the server's version of this command."),
        "logout": Entry("laptop.login:logout", "End the sign-in, or forget the saved key."),
    },
    "Try it out": {
        "serve": Entry("operate.serve:serve", "Run apistash on this machine, with no AWS account."),
        "call": Entry("operate.call:call", "Call a tool over MCP, as an agent would."),
        "invoke": Entry("operate.serve:invoke", "Run a sample Lambda event, with no server."),
    },
    "Find and add": {
        "search": Entry("laptop.search:search", "Find skills, roles and Rules in the company."),
        "add": Entry("laptop.add:add", "Add a skill or other item to this project."),
        "remove": Entry("laptop.add:remove", "Take out an item that `add` put in."),
    },
    "Work with files": {
        "push": Entry("content.push:push", "Upload your agents, rules, skills and plugins."),
        "propose": Entry("content.propose:propose", "Send a fix or a new item for review."),
        "pull": Entry("content.pull:pull", "Write the server's changes into your files."),
        "apply": Entry(
            "content.apply:apply", "Make an account match the YAML file that describes it."
        ),
        "upstream": Entry(
            "content.upstream:upstream", "Update items that came from other git repositories."
        ),
        "lint": Entry("content.lint:lint", "Find vague conditions, secrets and overlong roles."),
        "export": Entry("content.export:export", "Write the active version of each item as files."),
    },
    "Manage stored content": {
        "agents": Entry(_TYPE, "Roles, which tell an agent who it is and how to work."),
        "rules": Entry(_TYPE, "Instructions that join every role."),
        "skills": Entry(_TYPE, "Skills: folders that an agent loads for one kind of task."),
        "plugins": Entry(_TYPE, "Whole plugins, with their hooks and MCP servers."),
        "prompts": Entry(_TYPE, "Prompts, which clients offer as commands."),
        "resources": Entry(_TYPE, "Documents that agents can read.", ("content.upload:upload",)),
        "tools": Entry(_TYPE, "Custom Tools: HTTP calls that agents can make."),
    },
    "Review and administer": {
        "dashboard": Entry("operate.dashboard:dashboard", "Open the dashboard in your browser."),
        "explain": Entry("operate.explain:explain", "Show what a key is served, and why."),
        "usage": Entry("operate.usage:usage", "Show what is loaded, and by how many people."),
        "audit": Entry("operate.accounts:audit", "Show who changed what."),
        "proposals": Entry("content.proposals:proposals", "Review, try and publish changes."),
        "eval": Entry("content.evaluate:evaluate", "Find out whether a change helps an agent."),
        "review": Entry(
            "content.review:review", "Set where changes need a second person's approval."
        ),
        "connections": Entry(
            "people.connections:connections", "Keys: what each is served, and what it may do."
        ),
        "teams": Entry("people.members:teams", "An organization's teams."),
        "members": Entry(
            "people.members:members", "An organization's people.", ("people.sign_in:invite",)
        ),
        "sign-in": Entry("people.sign_in:sign_in", "How people sign in, and who is signed in."),
        "webhooks": Entry("operate.webhooks:webhooks", "Tell Slack, Teams or a server of changes."),
        "hosts": Entry("operate.outbound:hosts", "The hosts that Custom Tools may call."),
        "secrets": Entry("operate.outbound:secrets", "The credentials that Custom Tools send."),
    },
    "Operate a deployment": {
        "init": Entry("laptop.login:init", "Make a deployment's operator key."),
        "check": Entry("operate.check:check", "Try every function of a deployment."),
        "backup": Entry("operate.backup:backup", "Save the whole deployment to a file."),
        "restore": Entry("operate.backup:restore", "Load a backup into an empty deployment."),
        "sweep": Entry("operate.accounts:sweep", "Finish what an interrupted deletion left."),
        "accounts": Entry("operate.accounts:accounts", "Accounts and their limits."),
        "operator": Entry("laptop.login:operator", "The deployment's operator key."),
    },
}
ENTRIES = {name: entry for entries in PANELS.values() for name, entry in entries.items()}


def load(name: str) -> Any:
    """The function or the group of a command."""
    entry = ENTRIES[name]
    found = _imported(entry.target)
    if entry.target == _TYPE:
        found = found(name)
    for command in map(_imported, entry.more):
        if all(each.callback is not command for each in found.registered_commands):
            found.command()(command)
    return found


def add(app: typer.Typer, name: str, found: Any, panel: str | None = None) -> None:
    shown: dict[str, Any] = {"short_help": ENTRIES[name].summary, "rich_help_panel": panel}
    if isinstance(found, typer.Typer):
        app.add_typer(found, name=name, **shown)
    else:
        app.command(name, **shown)(found)


def _imported(target: str) -> Any:
    module, _, name = target.partition(":")
    return getattr(import_module(f"apistash_cli.commands.{module}"), name)
