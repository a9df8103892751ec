"""A version as text for a model. It names no version, so the sides differ only in content."""

from collections.abc import Callable
from contextlib import suppress

from apistash.models.definitions.agent import Agent
from apistash.models.definitions.prompt import Prompt
from apistash.models.definitions.rule import Rule
from apistash.models.definitions.skill import MAIN_FILE
from apistash.models.errors import Refusal
from apistash_cli.clients.formats import File
from apistash_cli.clients.translate.agents import headed
from apistash_cli.evals.cases import Case
from apistash_cli.evals.subject import Version
from apistash_cli.system.failure import Failure
from apistash_cli.text import globs

# Given a condition, a name and a text, it says what to tell the model at its start.
OnCondition = Callable[[str, str, str], str]


def prompt_of(case: Case, version: Version | None) -> str:
    """A Prompt is filled in as MCP would do it. The case's prompt is what follows its command."""
    if not version or not isinstance(template := version.definition, Prompt):
        return "\n".join([case.prompt, *(f"{k}: {v}" for k, v in case.arguments.items())])
    declared = [each.name for each in template.arguments]
    values = {name: case.arguments[name] for name in declared if name in case.arguments}
    free = [name for name in declared if name not in values]
    try:
        if len(free) == 1 and f"{{{{{free[0]}}}}}" in template.template:
            return template.render(values | {free[0]: case.prompt})
        return f"{template.render(values).rstrip()}\n\n{case.prompt}"
    except Refusal as refusal:
        raise Failure(f"The case '{case.name}' does not fit {version.label}: {refusal}") from None


def instructions_of(version: Version, on_condition: OnCondition) -> str:
    """The instructions of an Agent or a Rule, as one text. Other types have none."""
    item, parts = version.definition, []
    if isinstance(item, Agent):
        parts.append(item.identity)
        for each in item.as_json()["components"]:
            when = each.get("load_when")
            parts.append(on_condition(when, each["key"], headed(each)) if when else headed(each))
    elif isinstance(item, Rule):
        scope = item.globs and f"You work on a file that matches {globs.in_words(item.globs)}"
        when = " Or: ".join(filter(None, (item.load_when, scope or None)))
        text = item.instructions
        parts.append(on_condition(when, version.name, text) if when else text)
    return "\n\n".join(filter(None, (part.strip("\n") for part in parts)))


def all_at_once(version: Version) -> str:
    """All of the item's text, for a model that has no tools and so can load nothing later."""
    files = version.given_files()
    skills = (text_in(files[path]) for path in files if path.rpartition("/")[2] == MAIN_FILE)
    whole = instructions_of(version, lambda when, _, text: f"> Applies when: {when}\n\n{text}")
    return "\n\n".join(filter(None, [whole, *skills]))


def text_in(file: File) -> str | None:
    with suppress(UnicodeDecodeError):
        if "\0" not in (text := (file.content or b"").decode("utf-8-sig")):
            return text
    return None
