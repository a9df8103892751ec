"""The files of a Skill or a Plugin, as administrators send and fetch them."""

from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import MAX_FILE_BYTES, FolderFile, files_of
from apistash.models.errors import bad_field
from apistash.models.records.core import Head, Upload
from apistash.services.admin import models
from apistash.services.admin.session import AdminSession, no_such
from apistash.services.content.lookup import existing_item, find_item
from apistash.services.content.models import items as m
from apistash.services.review.lookup import left_to_reviewers, seen_open, shows_text
from apistash.services.versions import credentials, uploads
from apistash.services.versions.load import definition_of


def find_missing(session: AdminSession, request: m.FindMissing) -> m.Missing:
    return m.Missing(
        missing=uploads.missing(session.author, _upload(session, request)[1], request.files)
    )


def stage_files(session: AdminSession, request: m.StageFiles) -> models.Changed:
    head, upload = _upload(session, request)
    credentials.refuse_in_files(session.store, head, request.files)
    return models.Changed(changed=uploads.stage(session.author, upload, request.files))


def read_files(session: AdminSession, request: m.ReadFiles) -> m.FileContents:
    head, version = _asked_for(session, request)
    definition = definition_of(session.store, head, version)
    wanted = as_many_as_fit(definition, request.name, request.paths)
    contents = session.store.files.read(head.id, wanted)
    return m.FileContents(
        files=[
            m.FileContent.of(file.path, content)
            for file, content in zip(wanted, contents, strict=True)
        ]
    )


def as_many_as_fit(definition: Definition, name: str, paths: list[str]) -> list[FolderFile]:
    """The first of the files at these paths, up to what one response can hold."""
    by_path, room = {file.path: file for file in files_of(definition)}, MAX_FILE_BYTES
    if missing := [path for path in paths if path not in by_path]:
        raise no_such("file", f"{name}/{missing[0]}")
    return [by_path[path] for path in paths if (room := room - by_path[path].size) >= 0]


def _asked_for(session: AdminSession, request: m.ReadFiles) -> tuple[Head, int | None]:
    if request.proposal is None:
        return existing_item(session, _item(request), request.version), request.version
    (proposal, head), part = seen_open(session, request.proposal)
    if not shows_text(proposal, part):
        raise left_to_reviewers()
    if (head.type, head.name) != (request.type, request.name):
        raise bad_field("is a proposal for another item", "proposal")
    return head, proposal.version


def _item(request: m.OneFolder) -> m.OneItem:
    return m.OneItem(type=request.type, **request.given("account", "space", "name"))


def _upload(session: AdminSession, request: m.OneFolder) -> tuple[Head | None, Upload]:
    space = find_item(session, _item(request))[0]
    head = session.store.read(lambda s: s.head(space, request.type, request.name, drafts=True))
    return head, uploads.upload_for(session.author, space, request.name, head)
