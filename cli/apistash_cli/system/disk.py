"""Reads a user's text file, and writes a file so that a cut leaves the old one or the new."""

# pathlib would take longer than the disk does, when a sync writes thousands of files.
# ruff: noqa: PTH101, PTH105, PTH108, PTH110, PTH114, PTH116, PTH118, PTH120

import io
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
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
def replacing(
    path: Path | str, *, private: bool = False, durable: bool = True
) -> Iterator[BinaryIO]:
    """Yields a hidden file, which takes the path's place only if the block ends well.

    Only its owner can read a `private` file. Any other keeps the mode that it had. A file
    that can be made again need not be `durable`, which means that it survives a loss of power.
    """
    real = os.path.realpath(path) if os.path.islink(path) else str(path)  # a link stays a link
    draft = os.path.join(os.path.dirname(real), DRAFT_PREFIX + os.urandom(8).hex())
    try:
        with created(draft, 0o600 if private else 0o666) as file:
            if not private and os.path.exists(real):
                os.chmod(draft, stat.S_IMODE(os.stat(real).st_mode))
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        os.replace(draft, real)
    except BaseException as error:
        with suppress(OSError):
            os.unlink(draft)
        if isinstance(error, OSError) and error.errno and error.filename in (None, draft):
            raise OSError(error.errno, error.strerror, real) from None
        raise


def created(path: str, mode: int) -> BinaryIO:
    """Opens a file that must not exist yet."""
    return open(path, "xb", io.DEFAULT_BUFFER_SIZE, opener=partial(os.open, mode=mode))


def write_whole(
    path: Path | str, content: bytes, *, private: bool = False, durable: bool = True
) -> None:
    with replacing(path, private=private, durable=durable) as file:
        file.write(content)


def write_private(path: Path | str, content: bytes, *, durable: bool = True) -> None:
    """Writes a file that only its owner can read, and makes its folder if that is missing."""
    try:
        write_whole(path, content, private=True, durable=durable)
    except FileNotFoundError:
        Path(path).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, content, private=True, durable=durable)


def cause_of(error: Exception) -> str:
    return (error.strerror if isinstance(error, OSError) else None) or str(error)
