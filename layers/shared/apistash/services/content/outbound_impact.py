"""What removing a host, or deleting or rebinding a secret, breaks."""

from collections.abc import Callable, Iterator

from apistash.models.definitions.custom_tool import CustomTool
from apistash.services.admin.impact_report import Report
from apistash.services.admin.session import AdminSession, no_such
from apistash.services.content.models import outbound as m
from apistash.services.content.outbound import opened_secret

_STOP = "These Custom Tools stop working:"


def update_hosts(session: AdminSession, request: m.UpdateHosts) -> Report:
    removed = set(request.remove) & set(session.author.account.hosts)
    report = Report(f"Stop allowing {', '.join(request.remove)}")
    if removed:
        report.name("breaks tool", _STOP, _tools(session, lambda tool: tool.host in removed))
    return report


def delete_secret(session: AdminSession, request: m.OneSecret) -> Report:
    if (secret := opened_secret(session, request)) is None:
        raise no_such("secret", request.name)
    report = Report(f"Delete the secret {secret.name}", secret.id)
    report.say("erases", "Its value is erased, and cannot be read back first.")
    report.name("breaks tool", _STOP, _users(session, secret.name, secret.host))
    return report


def set_secret(session: AdminSession, request: m.BindSecret) -> Report:
    secret = opened_secret(session, request)
    report = Report(
        f"Bind the secret {request.name} to {request.host}", secret.id if secret else ""
    )
    if secret and secret.host != request.host:
        report.name("breaks tool", _STOP, _users(session, secret.name, secret.host))
    return report


def _users(session: AdminSession, secret: str, host: str) -> Iterator[str]:
    return _tools(session, lambda tool: tool.host == host and secret in tool.secrets)


def _tools(session: AdminSession, keep: Callable[[CustomTool], bool]) -> Iterator[str]:
    heads = list(session.heads("tools"))
    # The body has the address and the placeholders, and was checked when it was saved.
    bodies = session.store.texts.load([(head.id, head.body) for head in heads])
    for head, body in zip(heads, bodies, strict=True):
        if keep(CustomTool.model_construct(**body)):
            yield f"{head.space.label}/{head.name}"
