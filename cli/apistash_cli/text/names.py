"""Valid names for items, keys and files, from what people write."""

import hashlib
import re
import unicodedata
from collections.abc import Container

from apistash.models import NAME

MAX_SKILL_NAME = 64  # in the Agent Skills format

_DEVICE = r"(?i)(con|prn|aux|nul|com\d|lpt\d)(\..*)?"
_SPELT_OUT = {"#": "sharp", "+": "plus", "ß": "ss", "ø": "o", "æ": "ae", "ł": "l", "đ": "d"}


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:6]


def name_for(written: str, noun: str = "agent") -> str:
    """Makes a valid name of any text. If letters must be dropped, a hash keeps it distinct."""
    written = unicodedata.normalize("NFC", written.strip())
    if re.fullmatch(NAME, written):
        return written
    letters = unicodedata.normalize("NFKD", written.lower())
    letters = "".join(each for each in letters if not unicodedata.combining(each))
    letters = re.sub(r"(?<=[a-z+])[#+]|[ßøæłđ]", lambda found: _SPELT_OUT[found[0]], letters)
    slug = "-".join(re.findall(r"[a-z0-9]+(?:[._][a-z0-9]+)*", letters))
    if slug and len(slug) <= 128 and not re.search(r"[^\W\x00-\x7f]", letters):
        return slug
    return f"{slug[:100].rstrip('-._') or noun}-{short_hash(written)}"


def key_for(title: str, taken: Container[str]) -> str:
    """A component's key: short, since every `bootstrap` carries it."""
    key = name_for(title, "section")
    return unused(key if len(key) <= 40 else key[:41].rpartition("-")[0] or key[:40], taken)


def unused(key: str, taken: Container[str]) -> str:
    """The key itself if it is free, and else the key with -2, -3 and so on."""
    candidate, number = key, 1
    while candidate in taken:
        candidate = f"{key[:120]}-{(number := number + 1)}"
    return candidate


def file_name(name: str) -> str:
    """A name that is one plain file on every system, changed only if it must be."""
    plain = re.sub(r"[^a-z0-9._-]|^\W|\.$|^$", "-", name)
    return plain if plain == name and not re.fullmatch(_DEVICE, name) else hashed(plain, name)


def hashed(name: str, *source: str) -> str:
    """A file's name, made distinct by what it stands for."""
    digest = short_hash("\n".join(source))
    return f"{name.replace('.', '-')[: MAX_SKILL_NAME - 7]}-{digest}".lstrip("-")


def is_safe_path(path: str) -> bool:
    """Whether a Skill's path stays inside its folder, on every system."""
    return all(
        part
        and not re.search(r'[\x00-\x1f\\:*?"<>|]|[. ]$', part)
        and not re.fullmatch(_DEVICE, part)
        and part.lower() != ".git"
        for part in path.split("/")
    )
