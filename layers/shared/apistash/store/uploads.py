"""Sweeps the files that were staged for a folder and never saved."""

import time
from contextlib import suppress
from datetime import timedelta

from apistash.models.records.core import File, Upload, now
from apistash.store.dynamo import Dynamo
from apistash.store.failures import Stale
from apistash.store.lists import Listing
from apistash.store.transaction import Transaction

# Until then, a push that was cut off can go on from where it stopped.
STAGED_FILES_STAY = timedelta(hours=24)


def sweep(dynamo: Dynamo, account: str | None, deadline: float) -> None:
    """Removes staged files that are too old, until `time.monotonic` passes the deadline."""
    lists = Listing(dynamo)
    while time.monotonic() < deadline:
        old = [each for each in lists.uploads(account) if now() - each.at > STAGED_FILES_STAY]
        if not old:
            return
        with suppress(Stale):  # a push has taken it up again
            _remove_some(dynamo, old[0])


def _remove_some(dynamo: Dynamo, upload: Upload) -> None:
    transaction, left = Transaction(dynamo), dict(upload.staged)
    size = 0
    # DynamoDB counts deleted items toward a transaction's 100 items and 4 MB.
    for sha256, bytes_ in upload.staged.items():
        if len(transaction) > 80 or (size and size + bytes_ > 3_000_000):
            break
        transaction.delete_file(File(item_id=upload.item_id, sha256=sha256, size=bytes_))
        size += left.pop(sha256)
    if left:
        transaction.put(upload.but(staged=left))
    else:
        transaction.delete(upload)
    transaction.commit(None)
