"""Cursor's subagents, rules, skills and commands."""

from apistash import Json
from apistash_cli.clients.formats import CHANGING, Ability, Formats, Loads, Place, shaped
from apistash_cli.text import front_matter, globs


class Cursor(Formats):
    name, title = "cursor", "Cursor"
    folder = home_folder = ".cursor"
    loads = (
        Loads("agents", "agents", ".md"),
        Loads("rules", "rules", ".mdc"),
        Loads("prompts", "commands", ".md"),
    )
    endings = {".mdc": "rules"}
    instruction_files = (".cursorrules",)
    exports = ("rules",)
    also_reads = {"claude-code": ("agents", "skills"), "codex": ("agents", "skills")}

    settings = {"agents": shaped(object, "readonly", "is_background")}
    models = r"inherit|fast|[a-z]+-[a-z0-9.-]+"

    agent_file = "agents/{}.md"

    rule_file, globs_key = "rules/{}.mdc", "globs"
    globs_as = "bare"
    rules_wait = True

    command_file = "commands/{}.md"

    has_manual_skills = True

    def forbids(self, settings: Json) -> frozenset[Ability]:
        return CHANGING if front_matter.is_yes(settings.get("readonly")) else frozenset()

    def switches(self, allowed: frozenset[Ability]) -> Json:
        return {} if allowed & CHANGING else {"readonly": True}

    def has_rules(self, place: Place) -> bool:
        return place != "home"  # a person's own rules are in its settings, and in no file

    def holds_globs(self, scope: list[str]) -> bool:
        return globs.fit_between_commas(scope)

    def rule_text(self, fields: Json, scope: list[str], always: bool, body: str) -> str:
        # It reads its globs as typed, so quotes would become part of them.
        typed = f"globs: {globs.with_commas(scope)}".rstrip()
        rest = front_matter.markdown(fields | {"alwaysApply": always}, body).removeprefix("---")
        return f"---\n{typed}{rest}"

    def command_text(self, fields: Json, body: str) -> str:
        """A command is all text, so it has front matter only if its author gave it settings."""
        return front_matter.markdown(fields if fields.keys() - {"description"} else {}, body)


FORMATS = Cursor()
