"""`apistash connections`."""

from contextlib import suppress
from functools import partial
from typing import Annotated

import typer

from apistash import Json
from apistash.operations import ops
from apistash_cli.commands.confirm import confirmed, warned
from apistash_cli.commands.new_key import Issue
from apistash_cli.commands.options import (
    Account,
    AccountOption,
    JsonOption,
    SearchOption,
    SpaceOption,
    YesOption,
    group,
    listed,
    open_account,
)
from apistash_cli.commands.references import located, shown
from apistash_cli.remote import logins, new_keys
from apistash_cli.system import output
from apistash_cli.system.failure import Failure
from apistash_cli.text.moments import moment, seconds

connections = group("Connections: keys, and what each may do.")

Name = Annotated[str, typer.Argument(help="The Connection's name.")]
User = Annotated[str | None, typer.Option("--user", metavar="EMAIL", help="Its member.")]
Holder = Annotated[
    str | None,
    typer.Option(
        metavar="EMAIL", help="End it with this member, and give it none of their spaces."
    ),
]
TrustIssuer = Annotated[
    str | None,
    typer.Option(metavar="URL", help="In place of a key, take this issuer's OpenID tokens."),
]
TrustSubject = Annotated[
    str | None, typer.Option(metavar="PATTERN", help="Such as repo:acme/web:environment:apistash.")
]
TrustClaims = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="A claim that those must also have.")
]
Teams = Annotated[list[str] | None, typer.Option("--team", metavar="NAME", help="A team to bind.")]
Capabilities = Annotated[
    list[str] | None,
    typer.Option("--capability", metavar="NAME", help="agents, prompts, resources or tools."),
]
Tools = Annotated[
    list[str] | None,
    typer.Option("--tool", metavar="PATTERN", help="A governed tool to admit, such as '*_agent'."),
]
Grants = Annotated[
    list[str] | None,
    typer.Option(
        "--grant",
        metavar="SPACE:TYPES:ACTIONS",
        help="Such as team:web:agents,prompts:create,update.",
    ),
]
Expires = Annotated[
    str | None, typer.Option(metavar="WHEN", help="Such as 90d or 2030-01-31T17:00:00Z.")
]
Admin = Annotated[
    bool | None, typer.Option("--admin/--no-admin", help="Whether it administers the account.")
]
CallsPerMinute = Annotated[
    str | None,
    typer.Option(metavar="N", help='Past this, it is refused for a minute. "" for no limit.'),
]
FollowTeams = Annotated[
    bool | None,
    typer.Option("--follow-teams/--no-follow-teams", help="Bind whichever teams its member is in."),
]
Plans = Annotated[
    list[str] | None,
    typer.Option("--plan", metavar="SPACE", help="Let it plan for this space, and do no more."),
]
MemberRights = Annotated[
    bool | None,
    typer.Option("--member-rights/--no-member-rights", help="Let it do what its member may."),
]


@connections.command("list")
def list_connections(
    search: SearchOption = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
    user: Annotated[str | None, typer.Option(metavar="EMAIL", help="Only this member's.")] = None,
) -> None:
    """List Connections."""
    found = list(open_account(account).pages(ops.connections.list(query=search, user=user)))
    rows = (
        [c["name"], _state(c), c["user"], c["teams"], _assignment(c), c["admin"]] for c in found
    )
    columns = ["connection", "state", "member", "teams", "assignment", "admin"]
    output.listing(
        as_json, found, columns, rows, "No Connections. Add one with `apistash connections create`."
    )


@connections.command()
def show(name: Name, account: AccountOption = None, as_json: JsonOption = False) -> None:
    """Show a Connection's settings."""
    within = open_account(account)
    found = within.admin(ops.connections.get(name=name))
    if as_json:
        output.print_json(found)
        return
    grants = [
        f"{g['space']}:{','.join(g['types'])}:{','.join(g['actions'])}" for g in found["grants"]
    ]
    output.fields([("Name", name), ("State", _state(found)), ("Member", found["user"])])
    output.fields([("Ends with", found["holder"])] if found["holder"] else [])
    if trust := found["trust"]:
        claims = [f"{claim}={value}" for claim, value in trust["claims"].items()]
        output.fields(
            [("Trusts", trust["issuer"]), ("Subject", trust["subject"]), ("Claims", claims)]
        )
    output.fields(
        (field.title(), found[field]) for field in ("teams", "capabilities", "tools", "admin")
    )
    output.fields([("Follow teams", found["follow_teams"]), ("Has rights", _rights(found))])
    output.fields([("Only plans", found["plans"])] if found["plans"] else [])
    output.fields([("Grants", "  ".join(grants)), ("Assignment", _assignment(found))])
    output.fields(
        [("Expires", output.when(found["expires"])), ("Created", output.when(found["created_at"]))]
    )
    keys = [("Key made", found["key_made_at"]), ("Old key ends", found["old_key_ends"])]
    output.fields((label, output.when(at)) for label, at in keys if at)
    for use in within.pages(ops.usage.connections(names=[name])):
        output.fields([("Last used", output.when(use["last_used"]))])
        output.fields([("Calls/minute", use["calls_per_minute"] or "no limit")])


@connections.command()
def create(
    name: Name,
    user: User = None,
    team: Teams = None,
    capability: Capabilities = None,
    tool: Tools = None,
    grant: Grants = None,
    assign: Annotated[
        str | None, typer.Option(metavar="AGENT", help="The role of its primary tasks.")
    ] = None,
    expires: Expires = None,
    admin: Admin = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
    follow_teams: FollowTeams = None,
    member_rights: MemberRights = None,
    calls_per_minute: CallsPerMinute = None,
    plan: Plans = None,
    holder: Holder = None,
    trust_issuer: TrustIssuer = None,
    trust_subject: TrustSubject = None,
    trust_claim: TrustClaims = None,
) -> None:
    """Create a Connection, and show its key. List options can be repeated, or take commas."""
    at = open_account(account)
    switches = {"admin": admin, "follow_teams": follow_teams, "member_rights": member_rights}
    settings = _settings(user, team, capability, tool, grant, expires, holder=holder, **switches)
    settings |= _limit(calls_per_minute) | ({} if plan is None else {"plans": listed(plan)})
    if "capabilities" not in settings and settings.get("tools"):
        settings["capabilities"] = ["agents", "tools"]
    if assign:
        settings["assignment"] = located("agents", assign)
    if trust := _trust({}, trust_issuer, trust_subject, trust_claim):
        at.admin(ops.connections.create(name=name, trust=trust, **settings))
        address = f"{at.api.url}/o/{at.slug}"
        told = f"Created '{name}'. It has no key. In its job, set APISTASH_URL to {address}."
        output.report(as_json, {"name": name}, told)
        _warn_of_surprises(at, name)
        return
    purpose = new_keys.connection_purpose(at.slug, name)
    issue = Issue(at.api.url, purpose, f"The key of '{name}'", as_json, {"name": name})
    if not issue.finish_earlier_run():
        issue.run(
            lambda hash: at.admin(ops.connections.create(name=name, key_hash=hash, **settings))
        )
    _warn_of_surprises(at, name)


@connections.command()
def update(
    name: Name,
    user: User = None,
    team: Teams = None,
    capability: Capabilities = None,
    tool: Tools = None,
    grant: Grants = None,
    expires: Expires = None,
    admin: Admin = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
    yes: YesOption = False,
    follow_teams: FollowTeams = None,
    member_rights: MemberRights = None,
    calls_per_minute: CallsPerMinute = None,
    plan: Plans = None,
    holder: Holder = None,
    trust_issuer: TrustIssuer = None,
    trust_subject: TrustSubject = None,
    trust_claim: TrustClaims = None,
) -> None:
    """Replace the settings that are given; the others stay. An empty value ("") clears one."""
    at = open_account(account)
    switches = {"admin": admin, "follow_teams": follow_teams, "member_rights": member_rights}
    settings = _settings(user, team, capability, tool, grant, expires, holder=holder, **switches)
    settings |= _limit(calls_per_minute) | ({} if plan is None else {"plans": listed(plan)})
    if (trust_issuer, trust_subject, trust_claim) != (None, None, None):
        old = at.admin(ops.connections.get(name=name))["trust"] or {}
        settings["trust"] = _trust(old, trust_issuer, trust_subject, trust_claim)
    request = warned(at, ops.connections.update(name=name).but(**settings), yes)
    answer = at.admin(request)
    output.report(
        as_json, answer, f"Updated '{name}'." if answer["changed"] else "Nothing to change."
    )
    _warn_of_surprises(at, name)


@connections.command()
def assign(
    name: Name,
    agent: Annotated[str | None, typer.Argument(help="name, TEAM/name or user:EMAIL/name.")] = None,
    none: Annotated[bool, typer.Option("--none", help="Remove the assignment.")] = False,
    space: SpaceOption = None,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Set the role that a Connection's primary tasks get."""
    if none == bool(agent):
        raise Failure("Name an Agent, or pass --none.")
    at = open_account(account)
    assignment = located("agents", agent, space) if agent else None
    answer = at.admin(ops.connections.update(name=name).but(assignment=assignment))
    output.report(as_json, answer, f"'{name}' is assigned {agent or 'no Agent'}.")
    _warn_of_surprises(at, name)


@connections.command()
def rotate(
    name: Name,
    overlap: Annotated[
        str, typer.Option(metavar="SPAN", help="How long the old key goes on working, such as 24h.")
    ] = "0",
    yes: YesOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
) -> None:
    """Replace a Connection's key."""
    login, overlap_seconds = logins.current(account), seconds(overlap)
    issue = Issue(
        login.url,
        f"rotation of {account or ''}/{name}, overlapping {overlap_seconds}s",
        f"The new key of '{name}'",
        as_json,
        {"name": name},
        save_login=partial(logins.replace_key, login.key),
    )
    if issue.finish_earlier_run():  # first, since that run may have ended the key in use
        return
    at = open_account(account)
    ask = warned if overlap_seconds else confirmed
    request = ask(at, ops.connections.rotate(name=name, overlap_seconds=overlap_seconds), yes)
    issue.run(
        lambda hash: at.admin(request.but(key_hash=hash)),
        replaces_login=at.api.admin(ops.whoami())["connection"] == name,
    )


@connections.command()
def revoke(
    name: Name, yes: YesOption = False, account: AccountOption = None, as_json: JsonOption = False
) -> None:
    """Delete a Connection. Its keys stop working at once."""
    at = open_account(account)
    request = confirmed(at, ops.connections.revoke(name=name), yes)
    output.report(as_json, at.admin(request), f"Revoked '{name}'.")


def _settings(
    user: str | None,
    teams: list[str] | None,
    capabilities: list[str] | None,
    tools: list[str] | None,
    grants: list[str] | None,
    expires: str | None,
    **as_given: object,
) -> Json:
    given = {
        "user": user,
        "teams": listed(teams),
        "capabilities": listed(capabilities),
        "tools": listed(tools),
        "grants": None if grants is None else [_grant(each) for each in grants if each],
        "expires": expires and moment(expires),
        **as_given,
    }
    return {
        name: None if value == "" else value for name, value in given.items() if value is not None
    }


def _trust(
    old: Json, issuer: str | None, subject: str | None, claims: list[str] | None
) -> Json | None:
    """The old trust with the parts that are given. An empty issuer takes the whole of it away."""
    if issuer == "":
        return None
    pairs = [each.partition("=") for each in claims or () if each]
    if not all(sign for _, sign, _ in pairs):
        raise Failure("--trust-claim takes NAME=VALUE, such as repository_owner_id=123.")
    named = None if claims is None else {claim: value for claim, _, value in pairs}
    given = {"issuer": issuer, "subject": subject, "claims": named}
    trust = old | {part: value for part, value in given.items() if value is not None}
    if trust and not {"issuer", "subject"} <= trust.keys():
        raise Failure("Give both --trust-issuer and --trust-subject.")
    return trust or None


def _limit(text: str | None) -> Json:
    if text and not (text.isdecimal() and len(text) < 10):
        raise Failure('--calls-per-minute takes a whole number, such as 600, or "" for no limit.')
    return {} if text is None else {"calls_per_minute": int(text) if text else None}


def _grant(text: str) -> Json:
    if len(parts := text.rsplit(":", 2)) != 3:
        raise Failure(
            f"--grant {text}: write SPACE:TYPES:ACTIONS, such as own:agents:create,update."
        )
    return {"space": parts[0], "types": listed([parts[1]]), "actions": listed([parts[2]])}


def _warn_of_surprises(at: Account, name: str) -> None:
    # The change is made. An admin who has just given up its own rights gets no advice.
    with suppress(Failure):
        found = at.admin(ops.connections.explain(connection=name, with_items=False))
        for warning in [found["blocked"], *found["warnings"]]:
            if warning:
                output.warn(warning)
        if found["assignment"] and (reasons := found["assignment"]["reasons"]):
            output.warn(f"'{name}' cannot see its assignment. {' '.join(reasons)}")


def _rights(connection: Json) -> str | None:
    return f"those of {connection['user']}" if connection["member_rights"] else None


def _state(connection: Json) -> str:
    return str(connection["state"]).replace("_", " ")


def _assignment(connection: Json) -> str | None:
    if (assignment := connection["assignment"]) is None:
        return None
    problem = "deleted" if connection["assignment_deleted"] else "unavailable"
    return shown(assignment) + f" ({problem})" * bool(connection["assignment_problems"])
