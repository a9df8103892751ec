"""What a hook tells the model, and the person, at the start of a session or a subagent."""

import json
from typing import NamedTuple

from apistash_cli.laptop.hook import unseen_files
from apistash_cli.laptop.sync import wording
from apistash_cli.laptop.sync.copies import Copy
from apistash_cli.laptop.sync.credentials import key_in_environment
from apistash_cli.laptop.sync.disk import Json
from apistash_cli.laptop.sync.syncing import Outcome
from apistash_cli.laptop.sync.target import Target
from apistash_cli.laptop.sync.wording import TITLE, joined

_ASK_THE_USER = (
    "Tell the user and ask what to do. Do not pick another role, and do not go on without one."
)
_ON_TRIAL = "The role {name} is on trial: version {version} is a proposal, not yet published."
_WITHOUT_ROLE = {
    "assignment_unavailable": "The role assigned to this key is unavailable, so no role is loaded.",
    "project_role_unavailable": "This project's role, {}, is not available to this key, so no "
    "role is loaded.",
    "disabled": "This key lacks the 'agents' capability, so no role, Rules or Skills are loaded.",
}


class Briefing(NamedTuple):
    context: str
    # For the person.
    notices: list[str]


def for_session(target: Target, outcome: Outcome, session: str = "", agent: str = "") -> Briefing:
    """`agent` is the subagent that the person started the client as, if any."""
    if not outcome.has_content:
        return without_content(trouble(outcome), [*outcome.remarks])
    copy, folder, record = outcome.copy, target.folder, outcome.copy.record
    with_tools = outcome.status == "current" and (
        target.has_helper or bool(key_in_environment(target))
    )
    role, unseen = record["role"], unseen_files.units(target, copy, session)
    if started_as := _native_agent(copy, agent):
        role = {"status": "selected", "name": started_as["name"], "passed_over": ""}
    notices, parts = [], [TITLE]
    if outcome.status == "offline":
        notices.append(trouble(outcome))
        parts.append(f"{notices[0]} Tell the user so.")
    if target.client == "gemini":
        parts.append("Below, &lt; and &gt; stand for angle brackets.")
    name = role["name"] if role["status"] == "selected" else ""
    if name:
        item = next(each for each in copy.items("agents") if each["name"] == name)
        parts.append("Follow this role, unless the user overrides it, and these Rules.")
        if item.get("trial"):
            notices.append(_ON_TRIAL.format(**item))
            parts.append(notices[-1])
        parts.append(wording.role_text(item, copy.definition(item), folder, with_tools))
    elif role["status"] == "selection_available":
        parts.append(_may_choose(target, copy))
    else:
        notices.append(_WITHOUT_ROLE[role["status"]].format(role["name"]))
        parts.append(notices[-1] + f" {_ASK_THE_USER}" * (role["status"] != "disabled"))
    if role["passed_over"]:
        notices.append(
            f"Your key's assignment wins over this project's role, {role['passed_over']}. "
            f"To take that role, run `apistash sync --accept-role{' --user' * (not target.root)}`."
        )
    rules = [(item, copy.definition(item)) for item in copy.items("rules")]
    rules = [(i | {"native": i["native"] and i["unit"] not in unseen}, rule) for i, rule in rules]
    parts.append(wording.rules_text(rules, name, folder, with_tools))
    parts += unseen_files.sections(target, copy, unseen, name)
    if pending := ", ".join(item["name"] for item in record["pending"]):
        parts.append(f"Pending, and not usable until they have downloaded: {pending}.")
        notices.append(f"Pending, and downloading in the background: {pending[:300]}.")
    if record["content_workflow"] and with_tools:
        workflow = json.dumps(record["content_workflow"], separators=(",", ":"))
        parts.append(f"## content_workflow\n\n{workflow}")
    if count := outcome.proposals:
        how_many = "1 proposal is" if count == 1 else f"{count} proposals are"
        page = f"{outcome.url}/dashboard/accounts/{record['account']}/review"
        notices.append(f"{how_many} open for review: {page}")
    return Briefing(joined(parts), [*notices, *record["notices"], *outcome.remarks])


def for_subagent(target: Target, copy: Copy, agent: str) -> Briefing:
    """A served subagent gets its role and Rules. Any other gets Rules alone."""
    item = _native_agent(copy, agent)
    if item and target.client != "claude-code":
        return Briefing("", [])  # its own file holds them
    parts = [TITLE, "You are a subagent. Take no apistash role unless your parent names one."]
    if item:
        definition = copy.definition(item)
        parts[1] = wording.role_text(item, definition, target.folder, with_tools=False)
    rules = [(each, copy.definition(each)) for each in copy.items("rules")]
    parts.append(wording.rules_text(rules, item["name"] if item else "", target.folder, False))
    return Briefing(joined(parts), [])


def without_content(cause: str, more: list[str]) -> Briefing:
    said = f"No role or Rules are loaded. {cause}"
    return Briefing(
        f"{TITLE}\n\n{said} Tell the user so. Unless the apistash `bootstrap` tool gives you a "
        "role at the first try, go on only with work that does not depend on one.",
        [said, *more],
    )


def trouble(outcome: Outcome) -> str:
    if outcome.status == "no_login":
        return "No apistash login was found: run `apistash login URL`, with your server's address."
    if outcome.status == "revoked" and outcome.sign_in_at:
        return (
            "Your apistash sign-in has ended, or your access is suspended, so what was synced has "
            f"been removed. Run `apistash login {outcome.sign_in_at}`."
        )
    if outcome.status == "revoked":
        return (
            f"{outcome.url} refused the key: it is wrong, revoked or expired, or is the "
            "operator's. What was synced with it has been removed."
        )
    cause = f"{outcome.url} cannot be reached ({outcome.reason})"
    age, allowed = outcome.copy.age()
    if outcome.status == "offline":
        return f"{cause}, so this session uses the last good copy, which is {span(age)} old."
    if outcome.status == "expired":
        limit = f"the limit of {span(allowed)}" if allowed else "what the account allows (none)"
        return f"{cause}, and the last copy, {span(age)} old, is past {limit}. It has been removed."
    return f"{cause}, and there is no earlier copy."


def span(seconds: float) -> str:
    units = (("day", 86_400, 4), ("hour", 3_600, 1), ("minute", 60, 1), ("second", 1, 0))
    name, size, _ = next(unit for unit in units if seconds >= unit[1] * unit[2])
    return f"{(number := int(seconds // size))} {name}{'s' * (number != 1)}"


def _native_agent(copy: Copy, local: str) -> Json | None:
    return next((i for i in copy.items("agents") if i["local"] == local and i["native"]), None)


def _may_choose(target: Target, copy: Copy) -> str:
    if not copy.items("agents"):
        return "No role is assigned. Go on without one."
    library = (target.folder / wording.LIBRARY).as_posix()
    return (
        f"No role is assigned. If an Agent fits the task, take its role by reading "
        f"{library}/agents/NAME.md. Otherwise go on without one. There is no need to ask the user."
    )
