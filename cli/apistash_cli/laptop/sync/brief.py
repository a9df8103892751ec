"""What a hook tells the model, and the person, at the start of a session or a subagent."""

from pathlib import Path
from typing import NamedTuple

from apistash import __version__
from apistash.releases import is_older
from apistash_cli.laptop.sync import asking, late
from apistash_cli.laptop.sync.copy import compact
from apistash_cli.laptop.sync.late import Missed
from apistash_cli.laptop.sync.ledger import ROLE_FILE
from apistash_cli.laptop.sync.manifest import AGENTS, PLUGINS, RULES, name_in, type_in
from apistash_cli.laptop.sync.outcome import Content, Outcome
from apistash_cli.laptop.sync.texts import TITLE, Rule, Texts, joined, length, some_of

_ASK_THE_USER = (
    "Tell the user and ask what to do. Do not pick another role, and do not go on without one."
)
_DISREGARD = "If you were given rule files that apistash synced, they no longer apply."
_FOLLOW = "Follow this role, unless the user overrides it, and these Rules."
_TRIALS_NAMED = 2
_PROPOSE = (
    "If the user wants a synced role, Rule or skill corrected, edit its file and run "
    '`apistash propose NAME -m "WHY"`.'
)
_WITHOUT_ROLE = {
    "assignment_unavailable": "The role assigned to this key is unavailable, so no role is loaded.",
    "project_role_unavailable": "This project's role, {}, is not available to this key, so no "
    "role is loaded.",
    "disabled": "This key lacks the 'agents' capability, so no role, Rules or Skills are loaded.",
}


class Brief(NamedTuple):
    context: str
    # For the person: what is wrong, and what is only worth knowing.
    problems: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    # The length of the part of the context that is the same in every session.
    steady: int = 0


def for_session(outcome: Outcome, missed: Missed, agent: str = "") -> Brief:
    """Says what a session starts with. `agent` is the subagent that it was started as, if any."""
    if not (content := outcome.content):
        told, place = without_content(_trouble(outcome)), outcome.place
        was_loaded = place.has_rules and RULES not in place.hook.reloads
        more = _DISREGARD if outcome.changed and was_loaded else ""
        return told._replace(context=joined([told.context, more]), notes=outcome.remarks)
    texts = Texts(content.copy, content.place.folder, with_tools=outcome.status == "current")
    chosen = content.called(agent, AGENTS) or content.placed_role()
    trials = _trials(content)
    sections = [
        Brief(joined([TITLE, content.place.hook.preface])),
        _offline(outcome),
        Brief(_FOLLOW) if chosen else _no_role(content),
        Brief(_outdated(missed)),
        _role_and_rules(content, texts, missed, agent),
        _steady(_workflow(content) if texts.with_tools else ""),
        Brief(joined(trials), notes=tuple(trials)),
        _steady(_PROPOSE),
        _pending(outcome, content),
        _steady(texts.more(len(content.ledger.left_out))),
        _about_asking(content),
        # These lists come late, since the end is the first to give way if the hook has no room.
        Brief(joined(late.sections(content, missed, chosen[0].name if chosen else ""))),
        Brief("", (*_about_the_key(outcome, content), *content.ledger.problems)),
        _about_plugins(outcome, content, missed),
        Brief("", notes=(*_open_proposals(outcome, content), *outcome.remarks)),
    ]
    return Brief(
        joined(each.context for each in sections),
        tuple(problem for each in sections for problem in each.problems),
        tuple(note for each in sections for note in each.notes),
        sum(each.steady for each in sections),
    )


def for_subagent(content: Content, missed: Missed, agent: str, loads_rules: bool) -> str:
    """A served subagent gets its role, unless its file has it. Any subagent gets the Rules.

    `loads_rules` says whether its client gives it the rule files.
    """
    texts = Texts(content.copy, content.place.folder, with_tools=False)
    own, name = "You are a subagent. Take no apistash role unless your parent names one.", ""
    if found := content.called(agent, AGENTS):
        item, placed = found
        own, name = "", item.name
        if not _has_its_text(content, missed, agent):
            own = texts.role(item, placed.local)
            if placed.is_loaded and not placed.holds_pointer:
                own = f"Your role has changed. This replaces what you were given.\n\n{own}"
    rules = [r if loads_rules else r._replace(is_loaded=False) for r in _rules(content, missed)]
    text = joined([own, _outdated(missed) if loads_rules else "", texts.rules(rules, name)])
    return text and joined([TITLE, text])


def without_content(cause: str) -> Brief:
    said = f"No role or Rules are loaded. {cause}"
    return Brief(
        f"{TITLE}\n\n{said} Tell the user so. Unless the apistash `bootstrap` tool gives you a "
        "role at the first try, go on only with work that does not depend on one.",
        (said,),
    )


def _trouble(outcome: Outcome) -> str:
    """Why the content is not current."""
    if outcome.status == "no_login":
        return outcome.reason
    if outcome.status == "wrong_account":
        return f"Your key is for the account {outcome.reason}."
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
    cause, age = f"{outcome.url} cannot be reached ({outcome.reason})", span(outcome.age)
    if outcome.status == "offline":
        return f"{cause}, so this session uses the last good copy, which is {age} old."
    if outcome.status == "expired":
        allowed = outcome.allowed_age
        limit = f"the limit of {span(allowed)}" if allowed else "what the account allows (none)"
        return f"{cause}, and the last copy, {age} old, is past {limit}. It has been removed."
    return f"{cause}, and there is no earlier copy."


def behind(outcome: Outcome) -> list[str]:
    if not is_older(__version__, version := outcome.news.server_version):
        return []
    return [f"This command is {__version__}, and the server is {version}. Run `apistash update`."]


def span(seconds: float) -> str:
    units = (("day", 86_400, 4), ("hour", 3_600, 1), ("minute", 60, 1), ("second", 1, 0))
    name, size, _ = next(unit for unit in units if seconds >= unit[1] * unit[2])
    number = int(seconds // size)
    return f"{number} {name}" if number == 1 else f"{number} {name}s"


def _steady(text: str) -> Brief:
    return Brief(text, steady=length(text))


def _offline(outcome: Outcome) -> Brief:
    if outcome.status != "offline":
        return Brief("")
    return Brief(f"{_trouble(outcome)} Tell the user so.", (_trouble(outcome),))


def _no_role(content: Content) -> Brief:
    role = content.role
    if role.status not in _WITHOUT_ROLE:
        return Brief(_may_choose(content))
    problem = _WITHOUT_ROLE[role.status].format(role.name)
    return Brief(problem if role.status == "disabled" else f"{problem} {_ASK_THE_USER}", (problem,))


def _role_and_rules(content: Content, texts: Texts, missed: Missed, agent: str) -> Brief:
    """Gives whatever of them the client has not loaded from files."""
    started_as, own, name = content.called(agent, AGENTS), "", ""
    if chosen := started_as or content.placed_role():
        item, placed = chosen
        name = item.name
        if not (started_as and _has_its_text(content, missed, agent)):
            own = texts.role(item, placed.local)
    rules = _rules(content, missed)
    whole = _steady(joined([own, texts.rules(rules, name)]))
    if started_as or not (file := _role_file(content, missed)):
        return whole
    fresh = texts.rules((rule for rule in rules if rule.item.id in missed.stale), name)
    return whole._replace(
        context=joined([f"They are in {file}, which you have been given.", fresh])
    )


def _workflow(content: Content) -> str:
    workflow = content.manifest.content_workflow
    return f"## content_workflow\n\n{compact(workflow).decode()}" if workflow else ""


def _pending(outcome: Outcome, content: Content) -> Brief:
    if not (names := some_of([item.name for item in content.place.pending(content.manifest)])):
        return Brief("")
    how = "downloading in the background" if outcome.status == "current" else "not downloaded"
    told = f"Pending, and not usable until they have downloaded: {names}."
    return Brief(told, (f"Pending, and {how}: {names}.",))


def _about_plugins(outcome: Outcome, content: Content, missed: Missed) -> Brief:
    if not (missed.gone or content.placed(PLUGINS)):
        return Brief("")
    from apistash_cli.laptop.sync import guards

    problems, notes = guards.told(content, missed, outcome.start or Path.home())
    return Brief(" ".join([*problems, *notes]), tuple(problems), tuple(notes))


def _open_proposals(outcome: Outcome, content: Content) -> list[str]:
    if not (count := outcome.news.proposals):
        return []
    how_many = "1 proposal is" if count == 1 else f"{count} proposals are"
    page = f"{outcome.url}/dashboard/accounts/{content.manifest.account}/review"
    return [f"{how_many} open for review: {page}"]


def _rules(content: Content, missed: Missed) -> list[Rule]:
    return [
        Rule(i, it.local, it.is_loaded and i.id not in missed.stale, not it.unlisted)
        for i, it in content.placed(RULES)
    ]


def _outdated(missed: Missed) -> str:
    ids = sorted(id for id in missed.changed | missed.gone if type_in(id) == RULES)
    if not ids and ROLE_FILE not in missed.changed:
        return ""
    names = ", ".join([name_in(id) for id in ids] or ["the role"])
    return (
        "These have just changed or been withdrawn, so disregard the rule files that you were "
        f"given for them, and go by what follows: {names}."
    )


def _has_its_text(content: Content, missed: Missed, agent: str) -> bool:
    """Whether a served subagent's own file gives it the current text."""
    found = content.called(agent, AGENTS)
    if not found or not content.place.hook.keeps_subagents:
        return True
    item, placed = found
    return placed.is_loaded and not placed.holds_pointer and item.id not in missed.changed


def _role_file(content: Content, missed: Missed) -> str:
    """The rule file from which the client has loaded the role and Rules, if it has."""
    place = content.place
    if ROLE_FILE in missed.stale or not place.has_rules:
        return ""
    beside = [
        (each.place, each.ledger)
        for each in content.others
        if each.place.client != place.client
        and RULES in each.left_to_it
        and each.ledger.login == content.copy.login
    ]
    files = (
        it.folder / of.role_file for it, of in [(place, content.ledger), *beside] if of.role_file
    )
    return next((file.as_posix() for file in files), "")


def _trials(content: Content) -> list[str]:
    """Names what is a proposal and not yet published, and says how to answer its reviewers."""
    tried = [i for i in content.manifest.items if i.trial and i.id in content.ledger.items]
    role = content.manifest.agent(content.role.selected)
    said = [
        f"{'The role ' if item is role else ''}{item.name} is on trial: version {item.version} is "
        f"a proposal, not yet published. Read it with `apistash proposals show {item.trial}`, and "
        f'tell its reviewers how it went with `apistash proposals comment {item.trial} "TEXT"`.'
        for item in tried[:_TRIALS_NAMED]
    ]
    if more := len(tried[_TRIALS_NAMED:]):
        said.append(f"{more} more are on trial. `apistash proposals list` shows them.")
    return said


def _about_the_key(outcome: Outcome, content: Content) -> list[str]:
    said = []
    if wanted := content.role.passed_over:
        command = "apistash sync --accept-role" + ("" if content.place.root else " --user")
        said.append(
            f"Your key's assignment wins over this project's role, {wanted}. "
            f"To take that role, run `{command}`."
        )
    if teams := list(outcome.news.teams_left_out):
        said.append(
            f"You are in more than 50 teams, and a session gets the content of 50. These are left "
            f"out, with their Rules: {some_of(teams)}. Ask an admin to take you out of some."
        )
    return said


def _about_asking(content: Content) -> Brief:
    manifest, said = content.manifest, []
    if unmet := asking.unmet(manifest, content.place.use):
        said.append(f"This project asks for what is not available to you: {', '.join(unmet)}.")
    if unmet := asking.unmet(manifest, manifest.asking.use):
        said.append(
            f"Your own list asks for what is not available to you: {', '.join(unmet)}. "
            "`apistash remove --user NAME` takes it off."
        )
    disarmed = (item for item in manifest.items if item.is_disarmed)
    placed = content.ledger.items
    if names := [i.name for i in disarmed if i.id in placed and placed[i.id].awaits_consent]:
        said.append(
            f"Synced without what can run, until you agree: {some_of(names)}. "
            "`apistash add` shows what that is, and asks."
        )
    told = " ".join([*said, "Tell the user so if the task needs it."]) if said else ""
    return Brief(told, tuple(said))


def _may_choose(content: Content) -> str:
    loaded = (placed for _, placed in content.placed(AGENTS) if placed.is_loaded)
    if not (placed := next(loaded, None)):
        return "No role is assigned. Go on without one."
    pattern = placed.pattern(content.place.folder)
    return (
        f"No role is assigned. If an Agent fits the task, take its role by reading {pattern}. "
        "Otherwise go on without one. There is no need to ask the user."
    )
