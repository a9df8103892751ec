"""Packs the command as a wheel, from the very files that this server runs.

Unlike the project's own wheel, it declares no dependencies. `uv tool install` would fetch them
without checking any hash, so the scripts install requirements.txt in a step of its own.
"""

import base64
import hashlib
import io
import zipfile
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from apistash import __version__

NAME = f"apistash-{__version__}-py3-none-any.whl"

_INFO = f"apistash-{__version__}.dist-info"


@cache
def build() -> bytes:
    files = _files_of("apistash") | _files_of("apistash_cli") | _metadata()
    record = [f"{name},sha256={_digest(content)},{len(content)}" for name, content in files.items()]
    files[f"{_INFO}/RECORD"] = _lines(*record, f"{_INFO}/RECORD,,")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)  # with no date, so that every instance gives equal bytes
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _files_of(package: str) -> dict[str, bytes]:
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(package)
    folder = Path(spec.origin).parent
    paths = {path.relative_to(folder.parent): path for path in sorted(folder.rglob("[!.]*"))}
    return {
        name.as_posix(): path.read_bytes()
        for name, path in paths.items()
        if path.is_file() and "__pycache__" not in name.parts
    }


def _metadata() -> dict[str, bytes]:
    return {
        f"{_INFO}/METADATA": _lines(
            "Metadata-Version: 2.4",
            "Name: apistash",
            f"Version: {__version__}",
            "License-Expression: MIT",
            "Requires-Python: >=3.11",
        ),
        f"{_INFO}/WHEEL": _lines(
            "Wheel-Version: 1.0",
            "Generator: apistash",
            "Root-Is-Purelib: true",
            "Tag: py3-none-any",
        ),
        f"{_INFO}/entry_points.txt": _lines(
            "[console_scripts]", "apistash = apistash_cli.entry:main"
        ),
    }


def _lines(*lines: str) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode()


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
