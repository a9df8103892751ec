"""Accounts and their plans, and the operator key."""

from apistash.access.principals import Operator
from apistash.access.sign_in import login_of
from apistash.models.errors import bad_field
from apistash.models.plan import PER_SPACE, Plan
from apistash.models.records import core as r
from apistash.services.admin import models
from apistash.services.admin.session import (
    DEPLOYMENT_LOG,
    AdminSession,
    require_same,
    require_unchanged,
    revision_of,
)
from apistash.services.author import entry_for
from apistash.services.people.models import accounts as m
from apistash.store.failures import until_settled
from apistash.store.store import Store
from apistash.store.transaction import Transaction


def whoami(session: AdminSession, _: models.Nothing) -> m.Identity:
    if isinstance(who := session.principal, Operator):
        return m.Identity(role=who.role)
    return m.Identity(
        role=who.role,
        account=who.tenant.slug,
        connection=who.connection.name,
        user=who.rights.space.name if who.rights else None,
        plans=[space.label for space in who.connection.plans],
        maintains=[space.name or space.label for space in who.maintained],
        manages=[space.label for space in (*who.maintained, who.own) if space and who.rights],
        login=login_of(who),
    )


def list_accounts(session: AdminSession, request: models.Paging) -> m.Accounts:
    if not session.is_operator:
        return m.Accounts(items=[_view(session.author.account)])
    accounts, more = session.page(session.store.lists.accounts(request.cursor), request)
    return m.Accounts(items=list(map(_view, accounts)), next_cursor=more)


def get_account(session: AdminSession, _: models.InAccount) -> m.AccountView:
    return _view(session.author.account)


def put_account(session: AdminSession, request: m.PutAccount) -> models.Changed:
    account = session.account
    require_same(request.id, account.tenant.id if account else None, "account", request.account)
    if account is None:
        return _create_account(session, request)
    require_unchanged(request.revision, account, "account")
    if request.scope not in (None, account.tenant.scope):
        raise bad_field(f"is fixed, and this account's is {account.tenant.scope}", "scope")
    limits = request.plan.over(account.limits) if request.plan else account.limits
    changes = {what: most for what, most in limits.items() if account.limits[what] != most}
    if changes:
        session.require_operator("change a plan")
    new = account.but(limits=limits, **request.given(*r.FOR_LAPTOPS))
    if new == account:
        return models.Changed(changed=False)
    transaction = session.author.begin()
    transaction.put(new)
    action = "account.plan" if changes else "account.configure"
    if copied := {
        n: getattr(new, n) for n in r.FOR_LAPTOPS if getattr(new, n) != getattr(account, n)
    }:
        transaction.put(session.author.header_of(account.tenant.space).but(**copied))
        changes |= copied
    session.author.commit(transaction, action, request.account, None, **changes)
    return models.Changed(changed=True)


def _create_account(session: AdminSession, request: m.PutAccount) -> models.Changed:
    tenant = r.Tenant(id=r.new_id(), slug=request.account, scope=request.scope or "organization")
    limits = (request.plan or Plan()).over({})
    account = r.Account(tenant=tenant, limits=limits, **request.given(*r.FOR_LAPTOPS))
    transaction = session.store.transaction()
    transaction.check(*session.proof, r.Restore(backup_id=""))  # no restore has begun meanwhile
    transaction.put(account, account.first_header())
    transaction.commit(
        entry_for(tenant.id, session.actor, "account.create", tenant.slug, scope=tenant.scope)
    )
    return models.Changed(changed=True)


def delete_account(session: AdminSession, request: models.InAccount) -> models.Deleted:
    author = session.author
    header = session.store.read(lambda snapshot: snapshot.header(author.account.tenant.space))
    transaction = author.begin()
    transaction.delete(author.account)
    if header:
        transaction.delete(header)
    transaction.put(r.Trash(account=author.account_id, id=author.account_id, kind="account"))
    transaction.commit(entry_for(DEPLOYMENT_LOG, session.actor, "account.delete", request.account))
    return models.Deleted(swept=author.sweep())


def rotate_operator_key(session: AdminSession, request: m.RotateOperatorKey) -> models.Changed:
    operator, *proof = session.proof
    transaction = session.store.transaction()
    transaction.check(*proof)
    _set_operator_key(
        session.store,
        transaction,
        r.Operator(key_hash=request.key_hash, revision=operator.revision),
    )
    transaction.commit(entry_for(DEPLOYMENT_LOG, session.actor, "operator.rotate", "operator"))
    return models.Changed(changed=True)


def install_operator_key(store: Store, key_hash: str, *, replace: bool) -> bool:
    """Sets the operator key directly in the tables. False if another is there and must stay."""

    def attempt() -> bool:
        operator = store.read(lambda snapshot: snapshot.operator())
        if operator and (operator.key_hash == key_hash or not replace):
            return operator.key_hash == key_hash
        transaction = store.transaction()
        new = r.Operator(key_hash=key_hash, revision=operator.revision if operator else "")
        _set_operator_key(store, transaction, new)
        transaction.commit(entry_for(DEPLOYMENT_LOG, "deployer", "operator.install", "operator"))
        return True

    return until_settled(attempt)


def _set_operator_key(store: Store, transaction: Transaction, operator: r.Operator) -> None:
    if store.read(lambda snapshot: snapshot.key(operator.key_hash)):
        raise bad_field("must be that of a new key", "key_hash")
    transaction.require_no_key(operator.key_hash)
    transaction.put(operator)


def _view(account: r.Account) -> m.AccountView:
    return m.AccountView(
        account=account.tenant.slug,
        id=account.tenant.id,
        revision=revision_of(account),
        scope=account.tenant.scope,
        hosts=account.hosts,
        limits=account.limits,
        usage={
            what: account.counts.get(what, 0) for what in account.limits if what not in PER_SPACE
        },
        offline_hours=account.offline_hours,
        list_budget=account.list_budget,
    )
