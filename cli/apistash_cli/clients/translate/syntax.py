"""Rewrites a command's arguments, shell commands and files in another client's syntax."""

import re

from apistash import Json
from apistash_cli.clients.formats import ARGUMENTS, Formats, Piece
from apistash_cli.clients.translate.settings import Kept

_ALL_ARGUMENTS = re.compile(r"\$ARGUMENTS(?![\[\w])")
_NUMBERED = re.compile(r"\$ARGUMENTS\[\d+\]|\$\d(?!\w)")


def translated(
    client: Formats, kept: Kept, body: str, used: list[Json]
) -> tuple[str, tuple[str, ...]]:
    """The text, and what was lost. `used` are the declared arguments that stand in the body."""
    author, lost = kept.author, set[str]()
    if client.arguments and len(used) == 1:
        body, used = body.replace(f"{{{{{used[0]['name']}}}}}", ARGUMENTS), []
    if client.arguments and not kept.is_own:
        body = _ALL_ARGUMENTS.sub(ARGUMENTS, body)
    markers = [
        f"{{{{{each['name']}}}}}" + (f" ({each['description']})" if each["description"] else "")
        for each in used
    ]
    if not kept.is_own or not client.command_file:
        markers += (f"{each}}}" for each in re.findall(r"\$\{input:[\w.-]+", body))
        markers += _ALL_ARGUMENTS.findall(body)
    has_numbers = author.numbers_arguments and not client.numbers_arguments
    markers += _NUMBERED.findall(body) if has_numbers else ()
    if markers:
        ending = f": {ARGUMENTS}" if client.arguments else "."
        body += f"\n\nTake {', '.join(dict.fromkeys(markers))} from the user's request{ending}"
    if author is not client:
        body = "".join(_spelled(client, piece, has_numbers, lost) for piece in author.pieces(body))
    return body.replace(ARGUMENTS, client.arguments), tuple(lost)


def _spelled(client: Formats, piece: Piece, has_numbers: bool, lost: set[str]) -> str:
    # A shell would take a $1 that the client left for an empty word.
    is_open = piece.kind == "shell" and has_numbers and _NUMBERED.search(piece.text)
    if not is_open and (spelled := client.spelled(piece)) is not None:
        return spelled
    if piece.kind == "shell":
        lost.add(f"{client.title} does not run its shell commands first, so the model is asked to")
        words = f"(run `{piece.text}`, and use its output here)"
    else:
        words = f"the file `{piece.text}`"
    return client.spelled(Piece("text", words)) or words
