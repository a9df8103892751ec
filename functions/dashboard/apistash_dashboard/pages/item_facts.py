"""What an item's page says besides its definition: its costs, its users, and what looks wrong."""

from collections.abc import Callable
from itertools import islice
from typing import Any, cast

from apistash import Json
from apistash.analysis.lint import findings
from apistash.analysis.lint_others import prompt_findings, rule_findings
from apistash.analysis.tokens import agent_tokens
from apistash.analysis.weigh import findings_in
from apistash.models.definitions.agent import Agent
from apistash.models.definitions.custom_tool import CustomTool, placeholders
from apistash.models.definitions.folder import Folder
from apistash.models.definitions.prompt import Prompt
from apistash.models.definitions.resource import mime_type_for
from apistash.models.definitions.rule import Rule
from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS, ContentType
from apistash.operations import AdminRequest, Answer, ops
from apistash.services.content.models.items import ItemDetail
from apistash.services.versions.diff import text_in
from apistash_dashboard.editor import folders, items
from apistash_dashboard.web.visit import Visit

MAX_NAMED = 10
# Of a folder's files, a page shows this much. Each of the others has a page of its own.
SHOWN_FILES = 40
SHOWN_BYTES = 300_000


def about(visit: Visit, detail: ItemDetail) -> Json:
    """`findings` are lint's, `cautions` are plain sentences, and `runs` is what runs on laptops."""
    item, facts = (
        detail.item,
        dict[str, Any](findings=[], cautions=[], runs=[], run_changes=[], unshown=0),
    )
    if KINDS[item.type].synced:
        found = visit.ask(ops.content.runnable(version=detail.version, **_place(detail)))
        facts |= {"runs": found.parts, "run_changes": found.changes}
    facts["needs_another"] = _needs_another(visit, detail)
    return facts | (_BY_TYPE[item.type](visit, detail) if item.type in _BY_TYPE else {})


def _needs_another(visit: Visit, detail: ItemDetail) -> bool:
    """Whether the visitor decides on this item, and yet may not expose what an agent saved."""
    item = detail.item
    if detail.version == item.version and item.awaiting and visit.may_decide(item):
        request = _place(detail) | {"version": detail.version}
        try:
            visit.ask(ops.impact(operation="content/approve", request=request))
        except Refusal as refusal:
            if refusal.code != "permission_denied":
                raise
            return True
    return False


def _place(detail: ItemDetail) -> Json:
    return detail.item.model_dump(include={"type", "space", "name", "id"})


def _if_managed(
    visit: Visit, detail: ItemDetail, request: Callable[..., AdminRequest[Answer]]
) -> Answer | None:
    return visit.ask(request(**_place(detail))) if visit.manages(detail.item.space) else None


def _agent(visit: Visit, detail: ItemDetail) -> Json:
    agent = Agent.parse(detail.definition)
    return {
        "tokens": agent_tokens(agent),
        "findings": findings(agent),
        "assignees": _if_managed(visit, detail, ops.content.assignees),
        "joined": _if_managed(visit, detail, ops.content.joined),
    }


def _rule(visit: Visit, detail: ItemDetail) -> Json:
    return {
        "findings": list(rule_findings(Rule.parse(detail.definition))),
        "joined": _if_managed(visit, detail, ops.content.joined),
    }


def _folder(visit: Visit, detail: ItemDetail) -> Json:
    """`texts` has the one file that was asked for, or else the main file and the small ones."""
    folder = cast("Folder", items.stored(detail))
    paths, room = [visit.query["file"] or folder.main_path], SHOWN_BYTES
    for file in () if visit.query["file"] else detail.definition["files"]:
        if file["path"] != folder.main_path and file["size"] <= room and len(paths) < SHOWN_FILES:
            paths.append(file["path"])
            room -= file["size"]
    contents = folders.read(visit, detail, paths)
    texts = {path: text_in(content) for path, content in contents.items()}
    # One stray byte must not hide a script, or the main file, from its reviewer.
    texts[paths[0]] = contents[paths[0]].decode(errors="replace")
    found = findings_in(folder, contents)
    unshown = sum(texts.get(file["path"]) is None for file in detail.definition["files"])
    return {"texts": texts, "unshown": unshown, "findings": list(islice(found, MAX_NAMED))}


def _prompt(_: Visit, detail: ItemDetail) -> Json:
    declared = {argument["name"] for argument in detail.definition["arguments"]}
    used = dict.fromkeys(placeholders(detail.definition["template"]))
    cautions = [
        f"{{{{{name}}}}} is not a declared argument, so it is sent just as it is written."
        for name in used
        if name not in declared
    ]
    cautions += (
        f"The argument {name} is not in the template, so its value goes nowhere."
        for name in sorted(declared - used.keys())
    )
    found = list(prompt_findings(Prompt.parse(detail.definition)))
    return {"cautions": cautions[:MAX_NAMED], "findings": found}


def _resource(_: Visit, detail: ItemDetail) -> Json:
    stored, encoding = detail.definition["mime_type"], detail.definition["encoding"]
    expected = mime_type_for(detail.item.name, encoding)
    if expected in (mime_type_for("", encoding), stored.partition(";")[0].strip()):
        return {}
    told = f"Its path suggests {expected}, and it is served as {stored}. Change one of the two."
    return {"cautions": [told]}


def _tool(visit: Visit, detail: ItemDetail) -> Json:
    tool = CustomTool.parse(detail.definition)
    assert visit.account is not None
    lacks = [] if tool.host in visit.account.hosts else [f"the host {tool.host} is allowed"]
    for name in tool.secrets if visit.is_admin else ():
        found = visit.ask(ops.secrets.list(query=name)).items
        if not any((each.name, each.host) == (name, tool.host) for each in found):
            lacks.append(f"the secret {name} is set for {tool.host}")
    return {"cautions": [f"It cannot run until {each}." for each in lacks]}


_BY_TYPE: dict[ContentType, Callable[[Visit, ItemDetail], dict[str, Any]]] = {
    "agents": _agent,
    "rules": _rule,
    "skills": _folder,
    "plugins": _folder,
    "prompts": _prompt,
    "resources": _resource,
    "tools": _tool,
}
