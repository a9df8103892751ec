"""Turns the edited files of one client's folder into changes to the items that they hold."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from pathlib import Path
from typing import cast

from apistash import Json
from apistash.models.definitions.by_type import model_of
from apistash.models.errors import Refusal
from apistash.models.kinds import KINDS, ContentType
from apistash_cli.clients.marks import LIBRARY
from apistash_cli.files.propose.edit import Edit, Subject
from apistash_cli.files.propose.lines import carried
from apistash_cli.files.propose.settings import with_settings
from apistash_cli.files.read import front_matter, toml
from apistash_cli.laptop.edits.find import Changed, Synced
from apistash_cli.laptop.edits.folders import edit_of_folder
from apistash_cli.laptop.sync import layout, texts
from apistash_cli.laptop.sync.ledger import DIGEST_LENGTH
from apistash_cli.laptop.sync.manifest import AGENTS, PLUGINS, PROMPTS, Item
from apistash_cli.laptop.sync.wanted import Wanted
from apistash_cli.system.disk import text_of
from apistash_cli.system.failure import Failure
from apistash_cli.text.names import file_name

# One stored text: the fields that hold it, and its name among them.
Slot = tuple[Json, str]


def owner_of(synced: Synced, unit: str) -> Item | None:
    """None for a file that holds the role and several Rules."""
    return next((i for i in synced.items if unit in synced.ledger.items[i.id].units), None)


def edits_in(
    synced: Synced, changed: Changed, subject_of: Callable[[Item], Subject]
) -> Iterator[Edit]:
    place, ledger = synced.place, synced.ledger
    made = layout.as_synced(synced.copy, place, ledger, set(changed)) if changed else {}
    for unit, files in changed.items():
        path, owner = place.folder / unit, owner_of(synced, unit)
        now = {rest: file.sha256[:DIGEST_LENGTH] for rest, file in made.get(unit, {}).items()}
        if now != {rest: digest for rest, (digest, _) in ledger.units[unit].items()}:
            raise Failure(
                f"{path} was made from an older version than this laptop has now. Run `apistash "
                "sync`, which keeps your edit aside, and make it again in the new file."
            )
        try:
            if owner and KINDS[cast("ContentType", owner.type)].has_files:
                yield edit_of_folder(synced, owner, subject_of(owner), unit, made[unit], files)
                continue
            for rest, content in files.items():
                for item, fields in _edited(
                    synced, owner, f"{unit}{rest}", made[unit][rest], content
                ):
                    model = model_of((subject := subject_of(item)).type)
                    yield Edit(
                        subject, model.parse(fields), model.parse(synced.copy.definition(item))
                    )
        except (Failure, Refusal) as cause:
            if owner and owner.type == PLUGINS:  # --edit would open only its manifest
                raise Failure(f"{path}: {cause}") from None
            name = owner.name if owner else "NAME"
            raise Failure(
                f"{path}: {str(cause).removesuffix('.')}. To change the item as it is stored, run "
                f"`apistash propose {name} --edit -m WHY`."
            ) from None


def _edited(
    synced: Synced, owner: Item | None, file: str, was: Wanted, content: bytes | None
) -> Iterator[tuple[Item, Json]]:
    """Each item that the edit of one file changes, with its new fields."""
    if content is None:
        return
    path = synced.place.folder / file
    (old_fields, old), (new_fields, new) = (
        _parts(owner, file, text_of(each, path)) for each in (was.content(), content)
    )
    items = _held(synced, owner, file)
    after = [deepcopy(synced.copy.definition(item)) for item in items]
    slots = [slot for pair in zip(items, after, strict=True) for slot in _slots(*pair, file)]
    stored = [fields[name] for fields, name in slots]
    is_translated = bool(owner and owner.type == PROMPTS)
    results = carried(old, new, stored, verbatim=not is_translated)
    for (fields, name), text in zip(slots, results, strict=True):
        fields[name] = text
    if owner:
        after[0] = with_settings(owner.type, after[0], path, old_fields, new_fields)
    for item, fields in zip(items, after, strict=True):
        if fields != (before := synced.copy.definition(item)):
            yield item, _without_emptied(fields, before)


def _without_emptied(fields: Json, before: Json) -> Json:
    """A component whose whole text was deleted goes with it."""
    if "components" not in fields:
        return fields
    pairs = zip(fields["components"], before["components"], strict=True)
    return fields | {
        "components": [new for new, old in pairs if new == old or new["instructions"].strip()]
    }


def _parts(owner: Item | None, file: str, text: str) -> tuple[Json, str]:
    """A file's settings, and its text."""
    if owner and file.endswith(".toml"):
        return toml.read(owner.type, text)
    return front_matter.read(text) if owner and not file.startswith(f"{LIBRARY}/") else ({}, text)


def _held(synced: Synced, owner: Item | None, file: str) -> list[Item]:
    """The items whose texts a file may hold, in their order there."""
    if owner and (owner.type != AGENTS or file.startswith(texts.context_folder(""))):
        return [owner]
    role = synced.manifest.agent(synced.place.role_in(synced.manifest).selected)
    first = owner or (role if file == synced.ledger.role_file else None)
    rules = (item for item in synced.items if item.is_always_on)
    return [
        *filter(None, [first]),
        *(rule for rule in rules if rule.joins(first.name if first else "")),
    ]


def _slots(item: Item, fields: Json, file: str) -> list[Slot]:
    if item.type != AGENTS:
        return [(fields, "template" if item.type == PROMPTS else "instructions")]
    if file.startswith(texts.context_folder("")):
        key = Path(file).name.removesuffix(".md")
        return [(c, "instructions") for c in fields["components"] if file_name(c["key"]) == key]
    always_on = (each for each in fields["components"] if "load_when" not in each)
    return [(fields, "identity"), *((each, "instructions") for each in always_on)]
