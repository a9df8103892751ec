"""What the hook does at each of a client's events, in a folder that is connected."""

import os
import sys
import time
from contextlib import suppress
from pathlib import Path

from apistash_cli.clients import hook
from apistash_cli.clients.hook import Answer, Event
from apistash_cli.laptop import credentials
from apistash_cli.laptop.credentials import Credential, NoCredential
from apistash_cli.laptop.hook import sessions
from apistash_cli.laptop.hook.fit import fitted
from apistash_cli.laptop.project import Project
from apistash_cli.laptop.sync import brief, late, layout, run, usage
from apistash_cli.laptop.sync.copy import Copy
from apistash_cli.laptop.sync.late import Missed
from apistash_cli.laptop.sync.ledger import Ledger
from apistash_cli.laptop.sync.manifest import PROMPTS, SKILLS
from apistash_cli.laptop.sync.one_login import Session
from apistash_cli.laptop.sync.outcome import Content
from apistash_cli.laptop.sync.place import Place, bases_for
from apistash_cli.laptop.sync.texts import MARGIN
from apistash_cli.system.homes import synced_home
from apistash_cli.system.lock import locked
from apistash_cli.system.state import short_id


def session_starts(
    project: Project, client: str, event: Event, entries: int, started: float
) -> tuple[Answer, list[str]]:
    """Syncs. Returns the answer and the later parts of its context, one for each further entry."""
    own, session = hook.of(client), Session(event.session or str(os.getpid()), event.agent)
    credentials.note_source(project, client)
    outcome = run.sync(project, client, own.room_of(entries), event, session)
    content = outcome.content
    missed = late.missed_by(content, session.id, started) if content else Missed()
    told = brief.for_session(outcome, missed, event.agent)
    is_unfinished = (
        content and outcome.status == "current" and content.place.pending(content.manifest)
    )
    if outcome.is_slow or is_unfinished:
        _finish_in_background(client, event.folder)
    behind = [each for each in brief.behind(outcome) if sessions.is_due(each)]
    answer = Answer(told.context, (*told.problems, *told.notes, *behind))
    if event.is_resumed:
        note = "\n\nThis replaces any earlier apistash context.\n\n"
        answer = answer._replace(context=answer.context.replace("\n\n", note, 1))
    if not content:
        return answer, []
    own.make_room(told.steady + MARGIN)
    if own.asks_once:
        answer = answer._replace(
            for_subagents=brief.for_subagent(content, missed, "", own.subagents_load_rules),
            rewritten=tuple(path for path in outcome.rewritten if path.parts[-3] != "apistash"),
            manual_skills=tuple(it.local for _, it in content.placed(SKILLS) if it.is_manual),
        )
    return _fitted(answer, content, entries)


def subagent_starts(
    project: Project, client: str, event: Event, entries: int
) -> tuple[Answer, list[str]]:
    """Briefs a subagent from the stored copy of the session's own login, with no new sync."""
    if not (found := _stored(project, client, event)):
        return Answer(), []
    credential, content = found
    missed = late.missed_by(content, event.session, time.time())
    context = brief.for_subagent(content, missed, event.agent, hook.of(client).loads_rules(event))
    used = content.subagent(event.agent) or content.plugin_of(event.agent)
    usage.send(credential, usage.of_role(client, content.manifest, used))
    notices = content.ledger.problems if content.ledger.login != credential.identity else ()
    return _fitted(Answer(context, notices), content, entries)


def skill_used(project: Project, client: str, event: Event, name: str) -> None:
    """Reports the use of a synced Skill or command. For any other it sends nothing."""
    if found := _stored(project, client, event):
        credential, content = found
        if used := content.called(name, SKILLS) or content.called(name, PROMPTS):
            usage.send(credential, usage.of_items(client, [used[0]]))
        elif plugin := content.plugin_of(name):
            usage.send(credential, usage.of_items(client, [plugin]))


def finish(project: Project, client: str, event: Event) -> None:
    """Completes a sync that a session could not wait for, unless another process is doing so."""
    place = _place(project, client, event)
    with locked(Path(synced_home(), "finishing", short_id(place.folder)), seconds=0):
        room = Ledger.read(place.folder).room or place.hook.most_room
        run.sync(project, client, room, event)


def _place(project: Project, client: str, event: Event) -> Place:
    return Place.of(project, client, 0, bases_for(project, client, event)[0])


def _stored(project: Project, client: str, event: Event) -> tuple[Credential, Content] | None:
    try:
        credential = credentials.find(project, client)
    except NoCredential:
        return None  # the session was told so when it started
    copy, place = Copy(credential.identity), _place(project, client, event)
    manifest = copy.manifest()
    if not manifest or project.account not in ("", manifest.account):
        return None
    ledger = Ledger.read(place.folder)
    if ledger.login == copy.login:
        return credential, Content.of(copy, manifest, place, ledger, layout.beside(place, ledger))
    problem = (
        f"The files in {place.folder} have since been synced for another key ({ledger.owner}). "
        "This subagent is given your own role and Rules, but may load those files too."
    )
    ledger = layout.unplaced(place, manifest, *([problem] if ledger.login else []))
    return credential, Content.of(copy, manifest, place, ledger, [])


def _fitted(answer: Answer, content: Content, entries: int) -> tuple[Answer, list[str]]:
    room = content.place.hook.room_beside(answer.notices)
    first, *later = fitted(answer.context, room, entries, content) or [""]
    return answer._replace(context=first), later


def _finish_in_background(client: str, folder: Path) -> None:
    import subprocess

    # -P keeps a repository's own modules from being imported in place of ours.
    command = [sys.executable, "-P", "-m", "apistash_cli", "hook", client, "--finish"]
    flags = (getattr(subprocess, it, 0) for it in ("CREATE_NO_WINDOW", "CREATE_NEW_PROCESS_GROUP"))
    with suppress(OSError):  # the next session tries again
        subprocess.Popen(
            command,
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=sum(flags),
        )
