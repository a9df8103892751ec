"""The slow path of a sync: downloads what is new, and then brings the client's files up to date."""

import base64
import json
import time
from contextlib import suppress
from pathlib import Path

from apistash_cli.laptop.sync import roles
from apistash_cli.laptop.sync.copies import Copy
from apistash_cli.laptop.sync.credentials import Credential
from apistash_cli.laptop.sync.disk import Json, digest, write_private
from apistash_cli.laptop.sync.naming import with_local_names
from apistash_cli.laptop.sync.native import Planner
from apistash_cli.laptop.sync.placing import Placer
from apistash_cli.laptop.sync.server import Unreachable, ask
from apistash_cli.laptop.sync.syncing import Patience, Superseded
from apistash_cli.laptop.sync.target import Target

ITEMS_PER_REQUEST, FILES_PER_REQUEST = 50, 40
LOCK_SECONDS = 5


class Update:
    def __init__(self, target: Target, copy: Copy, credential: Credential, manifest: Json) -> None:
        self._target, self._copy, self._credential = target, copy, credential
        self._manifest = manifest
        self._role = roles.role_for(manifest, target.role, target.choices().get("accepted"))
        self._first = [item for item in manifest["items"] if self._is_essential(item)]
        self._rest = [
            item
            for item in manifest["items"]
            if roles.is_wanted(item, target.only) and not self._is_essential(item)
        ]

    def _is_essential(self, item: Json) -> bool:
        return item["type"] == "rules" or (item["type"], item["name"]) == (
            "agents",
            self._role.name,
        )

    def fetch(self, started: float, patience: Patience) -> None:
        """The role and Rules must arrive. Whatever else is late stays pending."""
        self._fetch_definitions(self._first, started + patience.role_and_rules)
        with suppress(Unreachable):
            self._fetch_definitions(self._rest, started + patience.other_texts)
            # Even after a slow first answer, small skills get their chance.
            deadline = max(started + patience.skill_files, time.monotonic() + 0.5)
            skills = [item for item in self._rest if item["type"] == "skills"]
            for skill in sorted(skills, key=lambda s: sum(f["size"] for f in self._lacking(s))):
                self._fetch_files(skill, deadline)

    def _fetch_definitions(self, items: list[Json], deadline: float) -> None:
        items = [item for item in items if not self._copy.fetched(item)]
        while items:
            named = [{"type": i["type"], "name": i["name"]} for i in items[:ITEMS_PER_REQUEST]]
            answer = ask(self._credential, "/v1/sync/definitions", {"items": named}, deadline)
            asked, items = items[: answer["answered"]], items[answer["answered"] :]
            if not asked or [i["stamp"] for i in asked] != [i["stamp"] for i in answer["items"]]:
                raise Superseded
            for item in answer["items"]:
                write_private(self._copy.download(item["stamp"]), json.dumps(item).encode())

    def _fetch_files(self, skill: Json, deadline: float) -> None:
        while lacking := list(dict.fromkeys(file["sha256"] for file in self._lacking(skill))):
            request = {"skill": skill["name"], "files": lacking[:FILES_PER_REQUEST]}
            answer = ask(self._credential, "/v1/sync/files", request, deadline)
            contents = {digest(c): c for c in map(base64.b64decode, answer["files"])}
            if lacking[0] not in contents:
                raise Superseded
            for name, content in contents.items():
                write_private(self._copy.download(name), content)

    def _lacking(self, item: Json) -> list[Json]:
        files = self._copy.fetched(item).get("definition", {}).get("files", ())
        return [file for file in files if not self._copy.download(file["sha256"]).exists()]

    def install(self, session: str, fingerprint: str) -> tuple[str, ...]:
        """Places the files, and saves the record. Returns what to tell the person, once."""
        copy, manifest = self._copy, self._manifest
        with copy.locked(LOCK_SECONDS):
            before = copy.record
            # Another session, or a revocation, has since had a later answer than this one.
            if manifest["asked_at"] < before.get("asked_at", 0) <= time.time():
                if before.get("fingerprint") == fingerprint:
                    return ()
                raise Superseded
            if not all(map(copy.fetched, self._first)):
                raise Superseded
            chosen = with_local_names(self._chosen(), before.get("items", []), self._target.layout)
            pending = [item for item in chosen if not copy.fetched(item) or self._lacking(item)]
            late = {item["stamp"] for item in pending}
            items = [item for item in chosen if item["stamp"] not in late]
            planner = Planner(self._target, copy, items, self._role)
            placer = Placer(self._target.folder, copy)
            placer.place(planner.units())
            in_place = placer.in_place.union(planner.shared.values())
            for item in items:
                item["native"] = item.get("unit") in in_place
            copy.save(
                copy.record
                | {name: manifest.get(name) for name in ("account", "connection", "asked_at")}
                | {"identity": self._credential.identity, "fingerprint": fingerprint}
                | {
                    "state": manifest["state"] if placer.is_complete and not pending else "",
                    "role": self._role._asdict(),
                }
                | {"items": items, "pending": pending, "unseen": _unseen(before, items, session)}
                | {"content_workflow": manifest.get("content_workflow")}
                | {"notices": placer.notices, "skipped": placer.skipped + planner.skipped}
            )
            copy.confirm(manifest["offline_hours"])
            self._drop_old_downloads([*self._first, *self._rest])
        told = before.get("skipped", ())
        return tuple(remark for remark in copy.record["skipped"] if remark not in told)

    def _chosen(self) -> list[Json]:
        """`--only` never takes away the role, or a Rule that is always on."""
        chosen = []
        for item in self._manifest["items"]:
            if roles.is_wanted(item, self._target.only):
                chosen.append(dict(item))
            elif item["type"] == "rules":
                chosen += [dict(item)] * roles.is_always_on(self._copy.definition(item))
            elif self._is_essential(item):
                chosen.append(item | {"role_only": True})
        return chosen

    def _drop_old_downloads(self, items: list[Json]) -> None:
        used = {item["stamp"] for item in items}
        for skill in (item for item in items if item["type"] == "skills"):
            files = self._copy.fetched(skill).get("definition", {}).get("files", ())
            used.update(file["sha256"] for file in files)
        for path in (self._copy.home / "downloads").glob("[!.]*"):
            if path.name not in used:
                path.unlink(missing_ok=True)


def _unseen(before: Json, items: list[Json], session: str) -> Json:
    """The native files that this session's client looked for before they were there."""
    earlier = before.get("unseen", {})
    if not session:
        return dict(earlier)
    seen = {item.get("unit") for item in before.get("items", ()) if item["native"]}
    if earlier.get("session") == session:
        seen -= set(earlier["units"])
    units = [item["unit"] for item in items if item["native"] and item["unit"] not in seen]
    return {"session": session, "units": units}


def remove_all(copy: Copy) -> list[str]:
    """Removes the copy and its files. Returns a notice for each that a person edited."""
    with copy.locked(LOCK_SECONDS):
        if "folder" not in copy.record:
            return []
        placer = Placer(Path(copy.record["folder"]), copy)
        # First, so that a cut leaves no role that seems usable.
        copy.save({name: copy.record[name] for name in ("folder", "placed")})
        copy.drop_downloads()
        placer.place({})
        copy.save(copy.record | {"asked_at": time.time()})
    return placer.notices
