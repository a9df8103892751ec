"""Finds how far a file has followed its item's versions."""


def last_had(versions: list[str], history: list[str]) -> str | None:
    """The digest of the last version that a file's history reaches, if it reaches any.

    Both lists are digests, oldest first. The order counts, since a version can bring back an old
    text: a file that had A and then B has not had the last of the versions A, B, C, A.
    """
    reached = None
    for digest in history:
        if digest in versions:
            reached, versions = digest, versions[versions.index(digest) :]
    return reached
