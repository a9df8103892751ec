"""Downloads into a login's copy the definitions and files that it lacks."""

import base64
from contextlib import suppress

from apistash import Json
from apistash_cli.laptop.credentials import Credential
from apistash_cli.laptop.sync import budget
from apistash_cli.laptop.sync.ask import Unreachable, ask
from apistash_cli.laptop.sync.copy import Copy, Superseded, compact
from apistash_cli.laptop.sync.manifest import FACTS, PLUGINS, Item, Manifest
from apistash_cli.system.state import digest

PER_REQUEST = 1_000
_KEPT = ("definition", "withheld", "instructions")

# An item, and the digest of one of its files. With no digest, it stands for the definition.
Wanted = tuple[Item, str]


def download(copy: Copy, credential: Credential, items: list[Item], deadline: float) -> None:
    """Downloads the items. If it cannot get them all, it keeps the rest and raises Unreachable."""
    _get(copy, credential, [(i, "") for i in items if not copy.has(copy.name_of(i))], deadline)
    lacking = [(item, _lacking(copy, item, copy.definition(item))) for item in items]
    # The small Skills go first, so that a slow link finishes as many as it can.
    lacking.sort(key=lambda pair: sum(pair[1].values()))
    _get(copy, credential, [(item, each) for item, files in lacking for each in files], deadline)


def download_in_time(copy: Copy, credential: Credential, items: list[Item], until: float) -> None:
    """Downloads what it can by the deadline. The other items stay pending."""
    with suppress(Unreachable):
        download(copy, credential, items, until)


def with_facts(copy: Copy, manifest: Manifest, downloaded: list[Item]) -> Manifest:
    """Returns the manifest, with each item that is now fully downloaded marked as ready."""
    ready = {}
    for item in downloaded:
        if copy.has(copy.name_of(item)):
            definition = copy.definition(item)
            if not _lacking(copy, item, definition):
                facts = {name: definition[name] for name in FACTS if definition.get(name)}
                ready[item.stamp] = facts | {"listed": _listed_size(copy, item)}
    items = [i._replace(facts=ready[i.stamp]) if i.stamp in ready else i for i in manifest.items]
    return manifest._replace(items=items)


def keep_definition(copy: Copy, item: Item, delivered: Json) -> None:
    kept = {field: delivered[field] for field in _KEPT if delivered.get(field) not in (None, [])}
    copy.keep(copy.name_of(item), compact(kept))


def _listed_size(copy: Copy, item: Item) -> int:
    if item.type != PLUGINS:
        return budget.cost(item.type, item.name, copy.definition(item))
    from apistash_cli.laptop.sync import plugin_items  # late, as most syncs have none

    return plugin_items.listed_size(copy, item)


def _lacking(copy: Copy, item: Item, definition: Json) -> dict[str, int]:
    """The size of each file that it lacks, by the file's digest."""
    sizes = {file["sha256"]: file["size"] for file in definition.get("files", ())}
    return {each: size for each, size in sizes.items() if not copy.has(copy.name_of(item, each))}


def _get(copy: Copy, credential: Credential, wanted: list[Wanted], deadline: float) -> None:
    while wanted:
        named = [
            {"type": item.type, "name": item.name} | ({"sha256": sha256} if sha256 else {})
            for item, sha256 in wanted[:PER_REQUEST]
        ]
        answer = ask(credential, "/v1/sync/download", {"items": named}, deadline)
        definitions = {each["stamp"]: each for each in answer["items"]}
        files = {digest(content): content for content in map(base64.b64decode, answer["files"])}
        answered, wanted = wanted[: answer["answered"]], wanted[answer["answered"] :]
        if not answered:
            raise Superseded
        for item, sha256 in answered:
            if sha256 in files:
                copy.keep(copy.name_of(item, sha256), files[sha256])
            elif not sha256 and item.stamp in definitions:
                keep_definition(copy, item, definitions[item.stamp])
            else:
                raise Superseded
