"""`apistash hook CLIENT`: what a client runs when a session or a subagent starts.

It prints one JSON reply and exits with 0, whatever happens, so that the client always starts.
"""

import json
import os
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from apistash_cli.laptop.hook import briefing, relay, reporting
from apistash_cli.laptop.hook.briefing import Briefing
from apistash_cli.laptop.hook.fitting import fitted
from apistash_cli.laptop.sync import credentials, syncing
from apistash_cli.laptop.sync.copies import Copy, shared_rules
from apistash_cli.laptop.sync.disk import Json
from apistash_cli.laptop.sync.layouts import LAYOUTS, PARTS
from apistash_cli.laptop.sync.target import Target, project_of
from apistash_cli.system.failure import Failure


def main(arguments: list[str]) -> None:
    client, user = next(iter(arguments), ""), "--user" in arguments
    if client not in LAYOUTS:
        print(
            f"usage: apistash hook {'|'.join(LAYOUTS)} [--user] [--subagent|--used]",
            file=sys.stderr,
        )
        return
    raw = b"" if sys.stdin.isatty() else sys.stdin.buffer.read()
    if client == "claude-code" and relay.is_another_client(raw):
        return
    if "--used" in arguments:
        with suppress(Exception):  # nothing is said, since the work goes on either way
            _report_skill(client, user, _parsed(raw))
        return
    name = "SubagentStart" if "--subagent" in arguments else "SessionStart"
    try:
        parts, notices = _run(client, user, name, _parsed(raw), "--finish" in arguments)
    except Exception as error:
        if os.environ.get("APISTASH_DEBUG"):
            raise
        context, notices = briefing.without_content(_cause(error), [])
        parts = [context]
    if client == "claude-code" and "--finish" not in arguments:
        later = [_reply(client, name, part, []) for part in parts[1:]]
        try:
            relay.hand_over(raw, user, later + [""] * (PARTS - 1 - len(later)))
        except OSError as error:
            if later:
                context, notices = briefing.without_content(_cause(error), [])
                parts = [context]
    if client == "copilot" and "hookEventName" not in _parsed(raw):
        for notice in notices:  # Copilot CLI shows these lines, and no `systemMessage`
            print(json.dumps({"type": "progress", "message": f"apistash: {notice}"}))
    print(_reply(client, name, next(iter(parts), ""), notices))


def _run(
    client: str, user: bool, name: str, event: Json, finish: bool
) -> tuple[list[str], list[str]]:
    """The parts of the model's context, and the notices for the person."""
    target, project = _targets(client, user, event)
    if finish:
        syncing.sync(target, syncing.BY_HAND)
        return [], []
    # A connected project's own hook speaks. This one only keeps the person's files current.
    silent = user and project.hooks
    agent = str(event.get("agent_type") or event.get("agentName") or "")
    if name == "SubagentStart":
        told = briefing.for_subagent(target, copy := Copy.of(target), agent)
        if not silent:
            reporting.subagent_started(target, copy, agent)
    else:
        told = _start_session(target, event, agent, silent)
    if silent:
        return [], []
    return fitted(told.context, target), told.notices


def _targets(client: str, user: bool, event: Json) -> tuple[Target, Target]:
    """This hook's own target, and the project's."""
    start = _start_folder(client, event)
    project = Target.of(client, project_of(start) or start.resolve())
    return (Target.of(client, None) if user else project)._replace(hooks=True), project


def _report_skill(client: str, user: bool, event: Json) -> None:
    target, project = _targets(client, user, event)
    if not (user and project.hooks):
        reporting.skill_used(target, event)


def _start_session(target: Target, event: Json, agent: str, silent: bool) -> Briefing:
    session = str(event.get("session_id") or event.get("sessionId") or os.getpid())
    if target.client == "claude-code":
        credentials.note_source(target)
    given = None if silent else partial(reporting.session_given, target.client, agent=agent)
    outcome = syncing.sync(target, syncing.AT_SESSION_START, session, given=given)
    if outcome.changed:
        outcome = _with_others_folders(target, outcome, session)
    if outcome.status == "current" and outcome.copy.record["pending"]:
        _finish_in_background(target)
    told = briefing.for_session(target, outcome, session, agent)
    if event.get("source") == "resume":
        note = "\n\nThis replaces any earlier apistash context.\n\n"
        return told._replace(context=told.context.replace("\n\n", note, 1))
    return told


def _with_others_folders(target: Target, outcome: syncing.Outcome, session: str) -> syncing.Outcome:
    """Syncs the other clients' folders that this one reads, or old content would reach it there."""
    shared = shared_rules(target)
    for name in target.layout.also_reads:
        if Copy.of(other := Target.of(name, target.root)).record.get("placed"):
            syncing.sync(other, syncing.AT_SESSION_START, session)
    if shared_rules(target) == shared or not outcome.has_content:
        return outcome
    again = syncing.sync(target, syncing.AT_SESSION_START, session)
    return again._replace(remarks=outcome.remarks + again.remarks)


def _start_folder(client: str, event: Json) -> Path:
    named = os.environ.get("CLAUDE_PROJECT_DIR") if client == "claude-code" else None
    root = next(iter(event.get("workspace_roots") or ()), "")
    if os.name == "nt":
        root = root.lstrip("/") if root[2:3] == ":" else root  # Cursor writes /c:/project
    return Path(named or root or event.get("cwd") or ".")


def _finish_in_background(target: Target) -> None:
    import subprocess

    # -P keeps a repository's own modules from being imported in place of ours.
    command = [sys.executable, "-P", "-m", "apistash_cli", "hook", target.client, "--finish"]
    detached = getattr(subprocess, "CREATE_NO_WINDOW", 0) | getattr(
        subprocess, "CREATE_NEW_PROCESS_GROUP", 0
    )
    subprocess.Popen(
        command + ["--user"] * (target.root is None),
        cwd=target.root,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=detached,
    )


def _parsed(raw: bytes) -> Json:
    with suppress(ValueError):
        if isinstance(event := json.loads(raw), dict):
            return event
    return {}


def _cause(error: Exception) -> str:
    if isinstance(error, Failure):
        return str(error)
    if isinstance(error, OSError) and error.strerror:
        return f"The apistash hook failed: {error.filename}: {error.strerror}."
    return f"The apistash hook failed ({type(error).__name__}); run `apistash doctor`."


def _reply(client: str, name: str, context: str, notices: list[str]) -> str:
    if client == "cursor":
        # It shows the person nothing from this hook, so the model must.
        told = "".join(f"\n\nTell the user: {each}" for each in notices if each not in context)
        return json.dumps({"additional_context": context + told} if context else {})
    reply: Json = {}
    if context:
        reply["hookSpecificOutput"] = {"hookEventName": name, "additionalContext": context}
        if client == "copilot":  # the CLI reads this one, and VS Code the other
            reply["additionalContext"] = context
    if client == "claude-code" and name == "SessionStart":
        reply.setdefault("hookSpecificOutput", {"hookEventName": name})["reloadSkills"] = True
    if notices:
        more = [f"And {len(notices) - 8} more: see `apistash doctor`."] * (len(notices) > 8)
        reply["systemMessage"] = "\n".join(f"apistash: {each}" for each in notices[:8] + more)
    return json.dumps(reply)
