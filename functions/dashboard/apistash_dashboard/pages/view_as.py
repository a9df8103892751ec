"""What a Connection gets from `bootstrap`, and why anything is hidden from it."""

from apistash import Json
from apistash.analysis.lint import size_findings
from apistash.analysis.tokens import sizes_of
from apistash.operations import ops
from apistash_dashboard.editor import choices
from apistash_dashboard.pages.item_lists import type_in
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.pager import PAGE_SIZE, numbered, to_skip
from apistash_dashboard.web.visit import Page, Visit


def _arguments(query: Form) -> Json:
    """The arguments for `bootstrap`. They are sent as given, so a wrong mix shows its error."""
    given = {name: query[name] for name in ("agent_selection", "agent") if query[name]}
    catalog = {"request_agent_catalog": True} if "catalog" in query else {}
    return {"primary_agent": query["task"] != "subagent"} | given | catalog


def _show(visit: Visit) -> Reply:
    query, found, findings, page = visit.query, None, [], None
    type, arguments = type_in(query), _arguments(query)
    if query["connection"]:
        found = visit.ask(
            ops.connections.explain(
                arguments=arguments,
                connection=query["connection"],
                type=type,
                name=query["item"].strip(),
                skip=to_skip(visit),
                limit=PAGE_SIZE,
            )
        )
        page = numbered(visit, found.items, more=found.more_items > 0)
        if found.bootstrap and "agent" in found.bootstrap:
            findings = size_findings(sizes_of(found.bootstrap))
    shown = {"found": found, "findings": findings, "type": type, "arguments": arguments}
    return visit.show("view_as", connections=choices.connections(visit), page=page, **shown)


VIEW_AS = Page(_show)
