"""Runs an admin operation, within the checks that surround every one."""

from dataclasses import replace
from typing import cast

from apistash.access.rules import Caller
from apistash.models.base import Model
from apistash.models.errors import Refusal, restore_unfinished
from apistash.models.keys import Credential
from apistash.operations import AdminRequest, Answer
from apistash.services.admin.mask import without_ids
from apistash.services.admin.models import Deleted
from apistash.services.admin.session import AdminSession, NoSuch, session_in, without_deleted_teams
from apistash.services.api.table import OPERATIONS
from apistash.services.identity import principal_of
from apistash.services.log_notes import note_caller
from apistash.store.failures import Stale, until_settled
from apistash.store.snapshot import Snapshot
from apistash.store.store import Store


def perform(
    store: Store,
    credential: Credential,
    name: str,
    body: object,
    notes: dict[str, object] | None = None,
) -> Model:
    """Checks the credential, the operation, the request and the permission, then runs it."""
    notes = {} if notes is None else notes
    try:
        if (operation := OPERATIONS.get(name)) is None:
            raise Refusal("method_not_found", "No such operation. See /v1/openapi.json.")
        request = operation.request.parse(body)
    except Refusal:
        store.read(lambda snapshot: principal_of(snapshot, credential))
        raise

    def view(snapshot: Snapshot) -> tuple[AdminSession, bool]:
        session = session_in(snapshot, store, credential, getattr(request, "account", None))
        session = replace(session, permission=operation.permission)
        return session, not operation.during_restore and snapshot.restore() is not None

    def authorized() -> AdminSession:
        session, restoring = store.read(view)
        notes.update(actor=session.actor, account=session.account and session.account.tenant.slug)
        if isinstance(session.principal, Caller):
            note_caller(notes, session.principal)
        operation.authorize(session.principal)
        if restoring:
            raise restore_unfinished()
        return without_deleted_teams(session)

    def require_unchanged(session: AdminSession) -> None:
        """Starts again if the caller's rights have changed, since the answer may depend on them."""
        if authorized().principal != session.principal:
            raise Stale

    def attempt() -> Model:
        session = authorized()
        # A write's transaction checks the key again. Whatever commits nothing is checked here,
        # so that it tells nothing that was written after the key stopped working.
        try:
            response = operation.run(session, request)
        except Refusal as refusal:
            require_unchanged(session)
            if session.member and isinstance(refusal, NoSuch):
                raise Refusal(refusal.code, refusal.to_a_member) from None
            raise
        if isinstance(response, Deleted):
            notes["swept"] = response.swept
        if not operation.writes or not getattr(response, "changed", True):
            require_unchanged(session)
        return without_ids(response) if session.member else response

    return until_settled(attempt)


def ask(
    store: Store,
    credential: Credential,
    request: AdminRequest[Answer],
    notes: dict[str, object] | None = None,
) -> Answer:
    """`perform`, for a function that calls an operation in its own process."""
    return cast("Answer", perform(store, credential, request.operation, request.fields, notes))
