"""An account's use as a whole, for the dashboard's home page."""

from apistash.models.records import usage_sheets as sheets
from apistash.services.admin.session import AdminSession
from apistash.services.usage import models as m
from apistash.services.usage.advice import advise
from apistash.services.usage.keys import described, own_connections
from apistash.services.usage.window import Window, fill, managed_items

MOST_USED = 10


def overview(session: AdminSession, request: m.Since) -> m.Overview:
    heads, connections = managed_items(session), list(own_connections(session))
    window, month = Window(session, request.since), Window(session)
    fill(session, window, month, more=[sheets.CONNECTIONS, sheets.SYNCS])
    uses = described(session, connections, window.sheets[sheets.CONNECTIONS])
    used = sorted(filter(window.is_used, heads), key=window.loads, reverse=True)
    return m.Overview(
        **window.figures(heads),
        item_count=len(heads),
        used_count=len(used),
        most_used=[window.row(head) for head in used[:MOST_USED]],
        stopped=[use for use in uses if use.stopped_until],
        advice=advise(session, month, heads, list(zip(connections, uses, strict=True))),
    )
