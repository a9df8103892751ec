"""What an admin lets Custom Tools use: the account's allow-list of hosts, and its secrets."""

from apistash.models.errors import Refusal
from apistash.models.hosts import MAX_HOSTS
from apistash.models.records import core as r
from apistash.models.records.sign_in import CLIENT_SECRET
from apistash.services.admin import models
from apistash.services.admin.search import finds
from apistash.services.admin.secret_values import storing, trash_of
from apistash.services.admin.session import AdminSession, no_such, require_same
from apistash.services.content.models import outbound as m


def update_hosts(session: AdminSession, request: m.UpdateHosts) -> models.Changed:
    author = session.author
    hosts = sorted({*author.account.hosts, *request.allow} - {*request.remove})
    if hosts == author.account.hosts:
        return models.Changed(changed=False)
    if len(hosts) > MAX_HOSTS:
        raise Refusal("limit_exceeded", f"An account can allow {MAX_HOSTS} hosts.")
    transaction = author.begin()
    transaction.put(author.account.but(hosts=hosts))
    details = request.model_dump(include={"allow", "remove"}, exclude_defaults=True)
    author.commit(transaction, "account.hosts", request.account, **details)
    return models.Changed(changed=True)


def list_secrets(session: AdminSession, request: models.ListInAccount) -> m.Secrets:
    stored = session.store.lists.secrets(session.account_id, request.cursor)
    secrets = (secret for secret in stored if secret.name != CLIENT_SECRET)
    page, more = session.page(secrets, request, lambda s: finds(request.query, s.name, s.host))
    return m.Secrets(items=[m.SecretView(**dict(each)) for each in page], next_cursor=more)


def set_secret(session: AdminSession, request: m.SetSecret) -> models.Changed:
    old = opened_secret(session, request)
    return keep_secret(session, old, request.name, r.new_id(), request.host, request.value)


def keep_secret(
    session: AdminSession, old: r.Secret | None, name: str, id: str, host: str, value: str
) -> models.Changed:
    """Sets a secret. Each value has a new ID, so the value and its host change in one step."""
    author = session.author
    new = r.Secret(
        revision=old.revision if old else "",
        account=author.account_id,
        name=name,
        id=id,
        host=host,
        set_at=r.now(),
    )
    with storing(author, id, value, old.id if old else "") as transaction:
        transaction.put(new)
        author.commit(transaction, "secret.set", new.name, new, host=new.host)
    return models.Changed(changed=True)


def delete_secret(session: AdminSession, request: m.OneSecret) -> models.Deleted:
    author = session.author
    secret = opened_secret(session, request)
    if secret is None:
        raise no_such("secret", request.name)
    transaction = author.begin()
    transaction.delete(secret)
    transaction.put(trash_of(secret.account, secret.id))
    author.commit(transaction, "secret.delete", secret.name, secret)
    return models.Deleted(swept=author.sweep())


def opened_secret(session: AdminSession, request: m.OneSecret) -> r.Secret | None:
    secret = session.store.read(lambda snapshot: snapshot.secret(session.account_id, request.name))
    if request.id and secret and secret.id != request.id:
        told = f"Somebody set the secret '{secret.name}' after you opened it. It was left alone."
        raise Refusal("version_conflict", told)
    require_same(request.id, secret.id if secret else None, "secret", request.name)
    return secret
