"""What `apistash add` and `remove` need to know and change: a project's `use`, and consent."""

import json
import time
from collections.abc import Iterable
from typing import NamedTuple

from apistash.models.patterns import MOST_PATTERNS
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
    """The one that the project's sessions use, in the first of its clients that has one."""
    clients = [*checks.clients_in(project), credentials.EVERY_CLIENT]
    for client in clients[:-1]:
        try:
            return credentials.find(project, client)
        except NoCredential:
            continue
    return credentials.find(project, clients[-1])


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

    def runnable(self, items: list[Item]) -> list[tuple[Item, list[str]]]:
        """Downloads the items, and gives those that can run something, each with what."""
        copy = Copy(self.credential.identity)
        try:
            download.download(copy, self.credential, items, time.monotonic() + _DOWNLOAD_SECONDS)
        except (Revoked, Unreachable, Superseded):
            raise Failure(
                "It could not be downloaded, so nothing was changed. Try again."
            ) from None
        answers = ((item, copy.delivered(item._replace(is_disarmed=True))) for item in items)
        return [(item, answer["unagreed"]) for item, answer in answers if answer.get("unagreed")]

    def consents(self, items: Iterable[Item]) -> set[str]:
        return {asking.consent(self.manifest, item) for item in items}


def agreed_in(project: Project) -> set[str]:
    return set(project.choices().get("agreed", ()))


def save_use(project: Project, use: list[str]) -> None:
    """Changes `use` in the project's file, and keeps its other settings in their order."""
    if len(use) > MOST_PATTERNS:
        raise Failure(f"`use` may have {MOST_PATTERNS} entries. Remove some, or use a pattern.")
    if use != list(project.use) and project.root and (found := project_file.locate(project.root)):
        settings = {
            k: v for k, v in (project_file.read(found[1]) | {"use": use}).items() if v or k != "use"
        }
        text = json.dumps(settings, indent=2, ensure_ascii=False) + "\n"
        edits.unchanged(found[1]).then(lambda _: text).make()
