"""Shows webhooks, with how their sending has gone."""

from functools import partial
from itertools import islice

from apistash.access.webhooks import may_manage
from apistash.models.records.core import Connection
from apistash.models.records.webhook import Outbox, Webhook
from apistash.models.space import Space
from apistash.services.admin import models
from apistash.services.admin.impact_report import Report
from apistash.services.admin.search import finds
from apistash.services.admin.session import AdminSession, no_such, require_same, revision_of
from apistash.services.webhooks import models as m
from apistash.services.webhooks.owners import standing_of
from apistash.store import webhooks
from apistash.store.snapshot import Snapshot

MAX_COUNTED = 100


def list_webhooks(session: AdminSession, request: models.ListInAccount) -> m.Webhooks:
    page, more = session.page(
        webhooks.all_webhooks(session.store.lists, session.account_id, request.cursor),
        request,
        lambda each: may_manage(session.principal, each) and finds(request.query, each.name),
    )
    return m.Webhooks(items=list(map(partial(view_of, session), page)), next_cursor=more)


def get_webhook(session: AdminSession, request: m.OneWebhook) -> m.WebhookView:
    return view_of(session, opened(session, request))


def opened(session: AdminSession, request: m.OneWebhook) -> Webhook:
    found = session.store.read(lambda s: webhooks.webhook(s, session.account_id, request.name))
    if found is None or not may_manage(session.principal, found):
        raise no_such("webhook", request.name)
    require_same(request.id, found.id, "webhook", request.name)
    return found


def view_of(session: AdminSession, webhook: Webhook) -> m.WebhookView:
    def view(snapshot: Snapshot) -> tuple[str, Outbox, bool]:
        outbox = webhooks.outbox(snapshot, webhook.id).of(webhook)
        has_queue = webhooks.due(snapshot, webhook.id) is not None
        return standing_of(snapshot, webhook).paused, outbox, has_queue

    paused, outbox, has_queue = session.store.read(view)
    queue = webhooks.queue(session.store.lists, webhook.id) if has_queue else ()
    failing = outbox.failures[0].problem if outbox.failing_since else ""
    shown = {
        "revision": revision_of(webhook),
        "events": webhook.topics,
        "spaces": [space.label for space in webhook.spaces],
        "owner": webhook.owner.label,
        "state": "paused" if paused else "failing" if failing else "working",
        "problem": paused or failing,
        "waiting": len(list(islice(queue, MAX_COUNTED))),
    }
    return m.WebhookView.model_validate(dict(outbox) | dict(webhook) | shown)


def deletion_impact(session: AdminSession, request: m.OneWebhook) -> Report:
    webhook = opened(session, request)
    report = Report(f"Delete the webhook {webhook.name}", webhook.id)
    report.say(
        "erases",
        f"Nothing more is sent to {webhook.host}. Its address and any waiting messages are erased.",
    )
    return report


def warn_of_pausing(
    session: AdminSession, report: Report, ended: list[Connection], member: Space | None = None
) -> None:
    """Reports the webhooks that pause if these Connections, or this member, lose access."""
    keys = {each.id for each in ended}
    paused = (
        each.name
        for each in webhooks.all_webhooks(session.store.lists, session.account_id)
        if each.owner.connection_id in keys or (member and each.owner.member == member)
    )
    told = "These webhooks lose their owner, and are paused:"
    report.name("ends access", told, paused)
    report.undoable.add(told)
