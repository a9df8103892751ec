"""What `apistash add` and `remove` need to know and change: a project's `use`, and consent."""

import json
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from apistash.models.patterns import MOST_PATTERNS
from apistash.operations import ops
from apistash_cli.laptop import credentials
from apistash_cli.laptop.connect import checks, edits
from apistash_cli.laptop.credentials import Credential, NoCredential, SignIn
from apistash_cli.laptop.project import Project
from apistash_cli.laptop.sync import asking, download, report
from apistash_cli.laptop.sync.ask import Revoked, Unreachable
from apistash_cli.laptop.sync.copy import Copy, Superseded
from apistash_cli.laptop.sync.manifest import Item, Manifest
from apistash_cli.remote.api import Api
from apistash_cli.remote.oauth.client import SignedInApi
from apistash_cli.system import project_file
from apistash_cli.system.failure import Failure

_DOWNLOAD_SECONDS = 600


def credential_of(project: Project) -> Credential:
    """The credential that the project's sessions use, in the first of its clients that has one."""
    for client in checks.clients_in(project):
        with suppress(NoCredential):
            return credentials.find(project, client)
    return credentials.find(project, credentials.EVERY_CLIENT)


def persons_api(credential: Credential) -> Api:
    """The API as the same person. For a sign-in, that is the token which has their rights."""
    if isinstance(credential, SignIn):
        return SignedInApi(credential.login, "access_token")
    return Api(credential.url, credential.token())


class Shelf(NamedTuple):
    """All that a project's login may ask for, as the server has just said."""

    credential: Credential
    manifest: Manifest

    @classmethod
    def of(cls, project: Project) -> "Shelf":
        credential = credential_of(project)
        try:
            manifest = report.served_to(credential)
        except Revoked:
            raise Failure(f"{credential.url} refused your key or sign-in. Log in again.") from None
        except Unreachable as cause:
            raise Failure(f"{credential.url} cannot be reached ({cause}).") from None
        if project.account not in ("", manifest.account):
            raise Failure(f"This project belongs to {project.address}. Log in there.")
        return cls(credential, manifest)

    def chosen(self, patterns: Iterable[str]) -> list[Item]:
        ids = asking.chosen(self.manifest, patterns)
        return [item for item in self.manifest.items if item.id in ids]

    def to_agree(self, patterns: list[str], project: Project) -> dict[str, list[str]]:
        """By ID, what the patterns' items can run, unless the person has agreed to that already."""
        known = asking.chosen(self.manifest, self.manifest.asking.agreed)
        given = project.choices().get("agreed", ())
        items = [
            item
            for item in self.chosen(patterns)
            if item.when_asked and item.id not in known
            if asking.consent(self.manifest, item.id) not in given
        ]
        copy = Copy(self.credential.identity)
        try:
            download.download(copy, self.credential, items, time.monotonic() + _DOWNLOAD_SECONDS)
        except (Revoked, Unreachable, Superseded):
            told = "It could not be downloaded, so nothing was changed. Try again."
            raise Failure(told) from None
        answers = {item.id: copy.delivered(item._replace(is_disarmed=True)) for item in items}
        return {id: answer["unagreed"] for id, answer in answers.items() if answer.get("unagreed")}

    def agree(self, ids: Iterable[str], project: Project) -> None:
        if consents := {asking.consent(self.manifest, id) for id in ids}:
            project.choose(agreed=sorted(consents.union(project.choices().get("agreed", ()))))

    def change_own_list(self, *, add: Sequence[str] = (), remove: Sequence[str] = ()) -> list[str]:
        request = ops.library.use(add=list(add), remove=list(remove))
        return list(persons_api(self.credential).admin(request)["use"])


def why_given(project: Project, own: Sequence[str] | None = None) -> dict[str, str]:
    """Why the project's sessions get each item that they do, by its ID, as of the last sync.

    `own` is the person's list, if it has changed since then.
    """
    try:
        manifest = Copy(credential_of(project).identity).manifest()
    except NoCredential:
        return {}
    if manifest is None:
        return {}
    role = manifest.role_for(project.role, project.choices().get("accepted"))
    usual = (item for item in manifest.chosen(role, project.only) if not item.when_asked)
    why = {item.id: "it comes without asking" for item in usual}
    own = manifest.asking.use if own is None else own
    for whose, use in (("your own list", own), ("the project", project.use)):
        for pattern, ids in asking.matches(manifest, use).items():
            why |= dict.fromkeys(ids, f"{whose} asks for {pattern}")
    return why | ({f"agents:{role.selected}": "it is your role"} if role.selected else {})


def change_use(root: Path, *, add: Sequence[str] = (), remove: Sequence[str] = ()) -> list[str]:
    """Changes `use` in a project's file, and keeps its other settings in their order."""
    _, path = project_file.locate(root) or (root, root / project_file.NAME)
    edit, settings = edits.unchanged(path), project_file.read(path)
    had = settings.pop("use", [])
    use = [each for each in dict.fromkeys([*had, *add]) if each not in remove]
    if len(use) > MOST_PATTERNS:
        raise Failure(f"`use` may have {MOST_PATTERNS} entries. Remove some, or use a pattern.")
    if use != had:
        text = json.dumps(settings | ({"use": use} if use else {}), indent=2, ensure_ascii=False)
        edit.then(lambda _: f"{text}\n").make()
    return use
