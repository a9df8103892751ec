"""What should not be in text that every agent is sent: unseen characters, and secrets."""

import re
from collections.abc import Iterator

from apistash.analysis.credentials import credentials_in, unmarked

# Joiners and direction marks are spelling in many scripts, and in emoji. Beside ASCII they hide.
_HIDDEN = re.compile(
    r"[\x00-\x08\x0b\x0e-\x1f\x7f-\x9f\xad\u180e\u200b\u202a-\u202e\u2060-\u2064\u2066-\u206f"
    r"\u3164\ufeff\uffa0\ufff9-\ufffb\U000e0000-\U000e007f]"
    r"|(?<![^\x00-\x7f])[\u200c-\u200f\U000e0100-\U000e01ef](?![^\x00-\x7f])"
    r"|[\u200c-\u200f\ufe00-\ufe0f\U000e0100-\U000e01ef]{3}"
)
_REGIONAL_FLAG = re.compile(r"\U0001f3f4[\U000e0061-\U000e007a]{4,6}\U000e007f")

# What may be a secret, beside what surely is one.
_LIKELY = {
    "an API key": r"\bsk-[A-Za-z0-9_-]{32,}",
    "a private key": r"-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----\s{1,40}[A-Za-z0-9+/]{40}",
    "a signed token": r"\beyJ[\w-]{10,500}\.eyJ[\w-]{10,4000}\.[\w-]{20,}",
    "a password in a URL": r"://[^\s:/@]{1,64}:(?=[^\s@]{0,64}[0-9])[^\s@/$<{*]{10,64}@",
    "a password or token": (
        r"(?i:secret|token|password|api[_-]?key|access[_-]?key|bearer)[\"']?[ :=]{1,4}[\"']?"
        r"(?=[\w/+-]{0,60}[0-9])(?=[\w/+-]{0,60}[A-Za-z])[A-Za-z0-9/+]{20,}"
    ),
}


def hidden_characters(text: str) -> Iterator[tuple[int, str]]:
    """Finds the first invisible character of each line, as (line number, code point)."""
    for number, line in enumerate(text.split("\n"), 1):
        if found := _HIDDEN.search(_REGIONAL_FLAG.sub("", line)):
            yield number, f"U+{ord(found[0][0]):04X}"


def secrets(text: str) -> list[tuple[int, str]]:
    """What each line seems to hold, as (line number, kind). Never the secret itself."""
    kinds = {each.line: each.kind for each in credentials_in(text)}
    for kind, pattern in _LIKELY.items():
        for line, _ in unmarked(pattern, text):
            kinds.setdefault(line, kind)
    return sorted(kinds.items())
