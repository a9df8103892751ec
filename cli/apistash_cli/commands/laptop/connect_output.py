"""What `apistash connect` prints."""

import json
from pathlib import Path

from apistash import Json
from apistash.services.session.guidance import SETUP_BLOCK
from apistash_cli.clients import setup
from apistash_cli.clients.settings import Server
from apistash_cli.clients.setup import Scope
from apistash_cli.commands.laptop.syncing import say_synced
from apistash_cli.laptop import credentials
from apistash_cli.laptop.connect import checks, instructions
from apistash_cli.laptop.connect.edits import Edit
from apistash_cli.laptop.connect.plan import Plan
from apistash_cli.laptop.credentials import Credential
from apistash_cli.laptop.project import Project
from apistash_cli.system import output


def show_plan(plan: Plan, project: Project, name: str | None, as_json: bool) -> None:
    """It shows no diff, since what is in a file already can hold a key."""
    files = list_edits(plan.edits, as_json)
    if as_json:
        output.print_json({"files": files})
    elif name and project.root:
        scope, hooks = Scope("project", project.root, address=project.address), project.hooks(name)
        listed = setup.of(name).server(scope, project.key_variable(name), hooks)
        output.say("\nThe server's entry, which holds no key:", "dim")
        entry = next(each.entry for each in listed if isinstance(each, Server))
        output.say(json.dumps(entry, indent=2), "green")
        output.say("The start-up instruction:", "dim")
        output.say(instructions.HOOK_BLOCK if hooks else SETUP_BLOCK, "green")


def list_edits(edits: list[Edit], as_json: bool) -> list[Json]:
    files = [{"path": _shown(edit.path), "action": edit.action} for edit in edits]
    for file in [] if as_json else files:
        output.say(f"{file['action']:<9} {file['path']}")
    return files


def _shown(path: Path) -> str:
    here = Path.cwd().resolve()
    return str(path.relative_to(here) if path.is_relative_to(here) else path)


def tell(
    project: Project, name: str | None, result: Json, credential: Credential, show_key: bool
) -> None:
    states = {
        "selected": f"Each task starts with the role {result['agent']}.",
        "selection_available": "No role is assigned, so the model picks one. --role sets one.",
        "assignment_unavailable": "The assigned role is unavailable. `apistash explain` says why.",
        "disabled": "It gets no role, since it lacks the 'agents' capability.",
    }
    if project.role:
        states["selection_available"] = f"The model is told to load the role {project.role}."
    who = credential.holder(result["connection"])
    output.say(f"Connected to {project.account} as {who}. {states[result['status']]}", "bold green")
    for synced in result["clients"]:
        say_synced(synced)
    names = [name] if name else [each["client"] for each in result["clients"]]
    if not names:
        output.warn("No client is installed here. Install one, and run this again.")
    if "key" in result and (show_key or not all(_finds(project, n, credential) for n in names)):
        output.say("No file here holds the key. The client can take it from its environment:")
        output.say(f"  {project.key_variable(name or '')}={result['key']}")
    if project.root is None:
        hooked = (setup.of(each) for each in names if project.hooks(each))
        problems = [checks.why_no_hook(project, client, Path.home()) for client in hooked]
    else:
        problems = [
            problem
            for client in map(setup.of, names)
            for problem in checks.problems(project, client, project.root, credential)
        ]
        output.say("Commit the files above that are in the project. None holds a key.", "dim")
    for problem in dict.fromkeys(filter(None, problems)):
        output.warn(problem)


def _finds(project: Project, client: str, credential: Credential) -> bool:
    """Whether the hook will find this key by itself."""
    try:
        found = credentials.find(project, client)
    except credentials.NoCredential:
        return False
    return project.hooks(client) and found.identity == credential.identity
