"""Plans one client's native files: subagents, rules, skills and commands. It writes nothing."""

import re
from pathlib import Path
from typing import NamedTuple

from apistash_cli.laptop.sync import formats, roles, wording
from apistash_cli.laptop.sync.commands import command_text
from apistash_cli.laptop.sync.copies import Copy, shared_rules
from apistash_cli.laptop.sync.disk import Json, digest
from apistash_cli.laptop.sync.naming import file_name, is_safe_path
from apistash_cli.laptop.sync.subagent_settings import translated
from apistash_cli.laptop.sync.target import Target


class File(NamedTuple):
    sha256: str
    # Its bytes, or the download that holds them.
    source: bytes | Path
    executable: bool = False

    @classmethod
    def of(cls, text: str) -> "File":
        return cls(digest(content := text.encode()), content)


# A unit is a file or a folder that is replaced in one step. All paths start at the client's folder.
Units = dict[str, dict[str, File]]


class Planner:
    """Sets `unit` on each item that the client itself will load."""

    def __init__(self, target: Target, copy: Copy, items: list[Json], role: roles.Role) -> None:
        self._target, self._copy, self._items, self._role = target, copy, items, role
        self._client, self._folder = target.client, target.folder
        self._rules = [(item, copy.definition(item)) for item in items if item["type"] == "rules"]
        self._units: Units = {}
        self.shared = shared_rules(target)
        self.skipped: list[str] = []

    def units(self) -> Units:
        # Rules go first, since a subagent's text lists those that the client does not apply.
        for item, rule in self._rules:
            self._rule(item, rule)
        plans = {"agents": self._agent, "skills": self._skill, "prompts": self._prompt}
        for item in self._items:
            if plan := plans.get(item["type"]):
                plan(item, self._copy.definition(item))
        if not self._target.hooks:
            self._standing_role()
        return self._units

    def _file(self, path: str, text: str) -> str:
        self._units[path] = {path: File.of(text)}
        return path

    def _rule_file(self) -> str | None:
        in_settings_only = self._client == "cursor" and self._target.root is None
        return None if in_settings_only else self._target.layout.rule_file

    def _rule(self, item: Json, rule: Json) -> None:
        if roles.is_always_on(rule):
            return
        self._file(wording.rule_path(item), rule["instructions"])
        globs, pattern = rule.get("globs"), self._rule_file()
        # A native rule would also apply beside the roles that `agents` leaves out.
        if not pattern or not globs or rule.get("agents"):
            return
        if item["name"] in self.shared:
            item |= {"unit": self.shared[item["name"]], "native": True}
        elif text := self._scoped(globs, rule["instructions"]):
            item |= {"unit": self._file(pattern.format(item["local"]), text), "native": True}

    def _scoped(self, globs: list[str], text: str) -> str | None:
        """A rule in the client's form, or None if that form cannot hold these globs exactly."""
        if self._client == "claude-code":
            only_excludes = all(glob.startswith("!") for glob in globs)
            return formats.markdown({"paths": ["**"] * only_excludes + globs}, text)
        globs = [each for glob in globs for each in _without_braces(glob)]
        if any(re.search(r"^!|[,{\s]|---", glob) for glob in globs):
            return None
        if self._client == "copilot":
            return formats.markdown({"applyTo": ",".join(globs)}, text)
        return f"---\nglobs: {','.join(globs)}\nalwaysApply: false\n---\n\n{text}\n"

    def _agent(self, item: Json, agent: Json) -> None:
        conditional = {
            f"{wording.context_folder(item)}/{file_name(c['key'])}.md": File.of(c["instructions"])
            for c in agent["components"]
            if "load_when" in c
        }
        if conditional:
            self._units[wording.context_folder(item)] = conditional
        own_rules = [(each, rule) for each, rule in self._rules if rule.get("agents")]
        self._file(wording.agent_path(item), self._text(item, agent, own_rules, True) + "\n")
        if item.get("role_only"):
            return
        settings = translated(agent.get("front_matter", {}), self._client)
        fields = {"name": item["local"], "description": agent["description"] or item["name"]}
        if self._client == "claude-code" and self._target.hooks:
            body = _FROM_THE_HOOK.format((self._folder / wording.agent_path(item)).as_posix())
        else:
            # With no hook, such a client gives its subagents the standing rule file as well.
            shared = not self._target.hooks and self._client == "claude-code"
            rules = own_rules if shared else self._rules
            body = wording.joined(
                [wording.TITLE, self._text(item, agent, rules, "tools" not in settings)]
            )
        if self._client == "codex":
            text = formats.toml(fields | {"developer_instructions": body} | settings)
        else:
            text = formats.markdown(fields | settings, body)
        item["unit"] = self._file(self._target.layout.agent_file.format(item["local"]), text)

    def _text(self, item: Json, agent: Json, rules: wording.Rules, with_tools: bool) -> str:
        role = wording.role_text(item, agent, self._folder, with_tools)
        return wording.joined(
            [role, wording.rules_text(rules, item["name"], self._folder, with_tools)]
        )

    def _skill(self, item: Json, skill: Json) -> None:
        if not all(is_safe_path(file["path"]) for file in skill["files"]):
            self.skipped.append(
                f"The Skill {item['name']} has a path that not every system can hold."
            )
            return
        unit = item["unit"] = f"skills/{item['local']}"
        files = self._units[unit] = {
            f"{unit}/{f['path']}": File(
                f["sha256"], self._copy.download(f["sha256"]), f.get("executable", False)
            )
            for f in skill["files"]
        }
        fields, body = skill["front_matter"], self._copy.fetched(item).get("instructions")
        if body is None and fields.get("name", item["local"]) != item["local"]:
            from apistash.analysis.runnable import body_of

            original = next(f["sha256"] for f in skill["files"] if f["path"] == "SKILL.md")
            body = body_of(self._copy.download(original).read_text("utf-8", "replace"))
        if body is not None:
            files[f"{unit}/SKILL.md"] = File.of(
                formats.markdown(fields | {"name": item["local"]}, body)
            )

    def _prompt(self, item: Json, prompt: Json) -> None:
        text = command_text(item["local"], prompt, self._client)
        if pattern := self._target.layout.command_file:
            item["unit"] = self._file(pattern.format(item["local"]), text)
            return
        unit = item["unit"] = f"skills/{item['local']}"
        self._units[unit] = {f"{unit}/SKILL.md": File.of(text)}
        if self._client == "codex":
            policy = "policy:\n  allow_implicit_invocation: false\n"
            self._units[unit][f"{unit}/agents/openai.yaml"] = File.of(policy)

    def _standing_role(self) -> None:
        """With no hook, the role and Rules go in a rule file that is always on."""
        role = self._role
        selected = [i for i in self._items if (i["type"], i["name"]) == ("agents", role.name)]
        parts = [wording.TITLE]
        if selected:
            parts.append("This role is for the user's own task. A subagent takes only the Rules.")
            parts.append(
                self._text(selected[0], self._copy.definition(selected[0]), self._rules, True)
            )
        elif rules := wording.rules_text(self._rules, "", self._folder, True):
            parts += ["No role is loaded here. Call `bootstrap` for one, if you have it.", rules]
        else:
            return
        text, pattern = wording.joined(parts) + "\n", self._rule_file()
        if pattern and self._client != "claude-code":
            always: Json = {"applyTo": "**"} if self._client == "copilot" else {"alwaysApply": True}
            text = formats.markdown(always, text)
        self._file(pattern.format("_apistash") if pattern else f"{wording.LIBRARY}/role.md", text)


# Claude Code reads a subagent's file before the hook runs, so the file must not hold its text.
_FROM_THE_HOOK = (
    "Take the role that your apistash context gives you. If you were given no such context, read "
    "{} and follow it. If neither has a role, report that your role is unavailable, and stop."
)


def _without_braces(glob: str) -> list[str]:
    """`*.{a,b}` as `*.a` and `*.b`. Past three groups, or 64 globs, the braces stay."""
    found = re.search(r"\{([^{}]*)\}", glob)
    if not found or glob.count("{") > 3 or glob.count(",") > 9:
        return [glob]
    before, after = glob[: found.start()], glob[found.end() :]
    return [each for part in found[1].split(",") for each in _without_braces(before + part + after)]
