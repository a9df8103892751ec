"""The request that each format of webhook is sent. Pure.

A name is whatever somebody typed. So it goes only where Slack and Teams read no markup.
"""

import base64
import hmac
import html
import re
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from pydantic_core import to_json

from apistash import Json
from apistash.models.records.webhook import Message, Webhook
from apistash.services.webhooks.events import Event

# With these two, a message fits Slack's 3,000 characters to a section and Teams's 28 KB in all.
EVENTS_IN_A_CHAT_MESSAGE = 10
MAX_SENTENCE = 400


class _Line(NamedTuple):
    text: str
    link: str


def body_of(webhook: Webhook, messages: Sequence[Message]) -> bytes:
    """The body of one request. In the standard format it holds only one message."""
    if webhook.format == "standard":
        return to_json(_standard(webhook, messages[0]))
    events = (Event.of(each.entry) for each in messages)
    lines = [_Line(_cut(event.sentence), event.link(webhook)) for event in events]
    return to_json(_slack(lines) if webhook.format == "slack" else _teams(lines))


def signed(id: str, at: datetime, body: bytes, signing_secret: str) -> dict[str, str]:
    """The headers of Standard Webhooks."""
    key, seconds = base64.b64decode(signing_secret.removeprefix("whsec_")), int(at.timestamp())
    signature = hmac.digest(key, f"{id}.{seconds}.".encode() + body, "sha256")
    return {
        "webhook-id": id,
        "webhook-timestamp": str(seconds),
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }


def _standard(webhook: Webhook, message: Message) -> Json:
    entry, event = message.entry, Event.of(message.entry)
    item = event.kind and {"type": event.kind.type, "space": event.space, "name": event.name}
    data = {
        "account": webhook.tenant.slug,
        "summary": event.sentence,
        "url": event.link(webhook),
        "actor": entry.actor,
        "user": entry.person.name if entry.person else None,
        "target": entry.target,
        "item": item,
        "proposal": event.proposal or None,
        "details": entry.details,
        "erased": list(entry.erased),
        "truncated": message.truncated,
    }
    return {"type": entry.action, "timestamp": entry.at, "data": data}


def _slack(lines: Sequence[_Line]) -> Json:
    def escaped(text: str) -> str:
        return html.escape(text, quote=False)

    blocks: list[Json] = []
    for line in lines:
        text = {"type": "plain_text", "text": escaped(line.text), "emoji": False}
        link = {"type": "mrkdwn", "text": f"<{escaped(line.link)}|Open>", "verbatim": True}
        blocks += [{"type": "section", "text": text}, {"type": "context", "elements": [link]}]
    more = f" And {len(lines) - 1} more." if lines[1:] else ""
    # With blocks, `text` is what a notification shows.
    plain = {"mrkdwn": False, "unfurl_links": False, "unfurl_media": False}
    return {"text": escaped(lines[0].text) + more, "blocks": blocks} | plain


def _teams(lines: Sequence[_Line]) -> Json:
    body: list[Json] = []
    for line in lines:
        # A run has no Markdown, but it would fill in {{DATE(…)}}. No run holds both braces.
        parts = re.split(r"(?<=\{)(?=\{(?:DATE|TIME))", line.text)
        runs = [{"type": "TextRun", "text": part} for part in parts]
        link = {"type": "Action.OpenUrl", "title": "Open", "url": line.link}
        body += [
            {"type": "RichTextBlock", "inlines": runs},
            {"type": "ActionSet", "actions": [link]},
        ]
    card = {
        "$schema": "http://adaptivecards.io/schemas/adaptive-card.json",
        "type": "AdaptiveCard",
        "version": "1.2",
        "body": body,
    }
    kind = "application/vnd.microsoft.card.adaptive"
    return {
        "type": "message",
        "attachments": [{"contentType": kind, "contentUrl": None, "content": card}],
    }


def _cut(text: str) -> str:
    return text if len(text) <= MAX_SENTENCE else f"{text[: MAX_SENTENCE - 1]}…"
