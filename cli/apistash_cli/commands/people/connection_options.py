"""The options that `connections create` and `update` share, and the fields that they set."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Annotated, Any

from typer import Option

from apistash import Json
from apistash_cli.commands.options import listed
from apistash_cli.system.failure import Failure
from apistash_cli.text.moments import moment

_SWITCHES, _JOB = "Turn on or off", "For a CI job that has no key"


@dataclass(frozen=True)
class Settings:
    """Each field is an option. It is None if it was left out, and empty if it clears a setting."""

    user: Annotated[str | None, Option(metavar="EMAIL", help="The member whom it belongs to.")] = (
        None
    )
    team: Annotated[
        list[str] | None, Option(metavar="NAME", help="A team whose content it is served.")
    ] = None
    follow_teams: Annotated[
        bool | None, Option(help="Serve it all of its member's teams.", rich_help_panel=_SWITCHES)
    ] = None
    capability: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="What it may read: agents, prompts, resources or tools."),
    ] = None
    tool: Annotated[
        list[str] | None,
        Option(metavar="PATTERN", help="MCP tools that it may call, such as '*_agent'."),
    ] = None
    grant: Annotated[
        list[str] | None,
        Option(
            metavar="SPACE:TYPES:ACTIONS",
            help="What its tools may change, such as team:web:agents:create.",
        ),
    ] = None
    member_rights: Annotated[
        bool | None, Option(help="Let it do whatever its member may.", rich_help_panel=_SWITCHES)
    ] = None
    admin: Annotated[
        bool | None, Option(help="Let it administer the account.", rich_help_panel=_SWITCHES)
    ] = None
    plan: Annotated[
        list[str] | None,
        Option(metavar="SPACE", help="Let it run `apply --dry-run` for this space, and no more."),
    ] = None
    expires: Annotated[
        str | None,
        Option(metavar="WHEN", help="When it stops working, such as 90d or 2030-01-31T17:00:00Z."),
    ] = None
    holder: Annotated[
        str | None,
        Option(metavar="EMAIL", help="End it when this member leaves. It gets nothing of theirs."),
    ] = None
    calls_per_minute: Annotated[
        str | None,
        Option(metavar="N", help='Past this many, it is refused for a minute. "" sets no limit.'),
    ] = None
    trust_issuer: Annotated[
        str | None,
        Option(metavar="URL", help="Accept this issuer's OpenID tokens.", rich_help_panel=_JOB),
    ] = None
    trust_subject: Annotated[
        str | None,
        Option(
            metavar="PATTERN",
            help="The subject of those tokens, such as repo:acme/web:environment:apistash.",
            rich_help_panel=_JOB,
        ),
    ] = None
    trust_claim: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=VALUE", help="A claim that they must also have.", rich_help_panel=_JOB
        ),
    ] = None

    def fields(self) -> Json:
        """The request's fields for the options that were given, apart from the trust."""
        given = {
            "user": self.user,
            "teams": listed(self.team),
            "follow_teams": self.follow_teams,
            "capabilities": listed(self.capability),
            "tools": listed(self.tool),
            "grants": None if self.grant is None else [_grant(each) for each in self.grant if each],
            "member_rights": self.member_rights,
            "admin": self.admin,
            "plans": listed(self.plan),
            "expires": self.expires and moment(self.expires),
            "holder": self.holder,
            "calls_per_minute": self.calls_per_minute and _limit(self.calls_per_minute),
        }
        return {name: None if it == "" else it for name, it in given.items() if it is not None}

    @property
    def changes_trust(self) -> bool:
        return (self.trust_issuer, self.trust_subject, self.trust_claim) != (None, None, None)

    def trust(self, old: Json) -> Json | None:
        """The old trust with the parts that were given. An empty issuer removes all of it."""
        if self.trust_issuer == "":
            return None
        pairs = [each.partition("=") for each in self.trust_claim or () if each]
        if not all(sign for _, sign, _ in pairs):
            raise Failure("--trust-claim takes NAME=VALUE, such as repository_owner_id=123.")
        claims = None if self.trust_claim is None else {claim: value for claim, _, value in pairs}
        given = {"issuer": self.trust_issuer, "subject": self.trust_subject, "claims": claims}
        trust = old | {part: value for part, value in given.items() if value is not None}
        if trust and not {"issuer", "subject"} <= trust.keys():
            raise Failure("Give both --trust-issuer and --trust-subject.")
        return trust or None


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Shows Typer an option for each field of `Settings`, in place of the parameter `settings`."""
    shared = inspect.signature(Settings).parameters
    name, _, *own = inspect.signature(command).parameters.values()
    parameters = [name, *shared.values(), *own]

    @wraps(command)
    def run(**values: Any) -> None:
        settings = Settings(**{option: values.pop(option) for option in shared})
        command(settings=settings, **values)

    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {each.name: each.annotation for each in parameters}
    return run


def _limit(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10):
        raise Failure('--calls-per-minute takes a whole number, such as 600, or "" for no limit.')
    return int(text)


def _grant(text: str) -> Json:
    if len(parts := text.rsplit(":", 2)) != 3:
        raise Failure(
            f"--grant {text}: write SPACE:TYPES:ACTIONS, such as own:agents:create,update."
        )
    return {"space": parts[0], "types": listed([parts[1]]), "actions": listed([parts[2]])}
