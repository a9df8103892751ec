"""Reads a user's text file, and writes a file so that a cut leaves the old one or the new."""

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from apistash_cli.system.failure import Failure

DRAFT_PREFIX = ".apistash-"


def read_text(path: Path, most_bytes: int) -> str:
    """Reads UTF-8, with or without a BOM. Every kind of line ending becomes LF."""
    return text_of(read_bytes(path, most_bytes), path)


def read_bytes(path: Path, most_bytes: int) -> bytes:
    """Reads a file, or a pipe or device, which has no size to check beforehand."""
    if path.stat().st_size <= most_bytes:
        with path.open("rb") as file:
            if len(content := file.read(most_bytes + 1)) <= most_bytes:
                return content
    limit = f"{most_bytes // 2**20} MiB" if most_bytes >= 2**20 else f"{most_bytes // 2**10} KiB"
    raise Failure(f"{path}: over the limit of {limit}")


def text_of(content: bytes, path: Path) -> str:
    try:
        return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8-sig").read()
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise Failure(
            f"{path}:{line}: not UTF-8 text; save the file with the encoding UTF-8"
        ) from None


def read_input(most_bytes: int) -> bytes:
    """Reads standard input."""
    if len(content := sys.stdin.buffer.read(most_bytes + 1)) > most_bytes:
        raise Failure(f"Standard input is over the limit of {most_bytes:,} bytes.")
    return content


@contextmanager
def replacing(path: Path, *, private: bool = False, durable: bool = True) -> Iterator[BinaryIO]:
    """Yields a hidden file, which takes the path's place only if the block ends well.

    Only its owner can read a `private` file. Any other keeps the mode that it had. A file
    that can be made again need not be `durable`, which means that it survives a loss of power.
    """
    path = path.resolve()  # so that a link stays a link
    draft = path.with_name(f"{DRAFT_PREFIX}{os.urandom(8).hex()}")
    try:
        draft.touch(mode=0o600 if private else 0o666, exist_ok=False)
        if path.exists() and not private:
            draft.chmod(stat.S_IMODE(path.stat().st_mode))
        with draft.open("wb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            raise OSError(error.errno, error.strerror, str(path)) from None
        raise
    finally:
        with suppress(OSError):
            draft.unlink()


def write_whole(path: Path, content: bytes, *, private: bool = False, durable: bool = True) -> None:
    with replacing(path, private=private, durable=durable) as file:
        file.write(content)


def write_private(path: Path, content: bytes, *, durable: bool = True) -> None:
    """Writes a file that only its owner can read, and makes its folder if that is missing."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_whole(path, content, private=True, durable=durable)


def cause_of(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)
