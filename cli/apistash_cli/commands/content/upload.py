"""`apistash resources upload`."""

import base64
import unicodedata
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from apistash.models.definitions.resource import Resource
from apistash.models.errors import Refusal
from apistash.models.fields import MAX_TEXT_BYTES
from apistash_cli.commands.content.save_options import (
    BypassOption,
    ProposeOption,
    Saving,
    tell_of_proposals,
)
from apistash_cli.commands.options import (
    AccountOption,
    DryRunOption,
    JsonOption,
    SpaceOption,
    open_account,
)
from apistash_cli.files.walk import LINK, walk
from apistash_cli.remote.api import Json, Refused
from apistash_cli.system import output
from apistash_cli.system.disk import cause_of, read_bytes, text_of
from apistash_cli.system.failure import Failure


def upload(
    path: Annotated[Path, typer.Argument(help="A file, or a folder of them.")],
    space: SpaceOption = None,
    prefix: Annotated[str, typer.Option(metavar="FOLDER", help="Goes before each path.")] = "",
    dry_run: DryRunOption = False,
    account: AccountOption = None,
    as_json: JsonOption = False,
    propose: ProposeOption = False,
    bypass: BypassOption = None,
) -> None:
    """Store documents under their relative paths. Hidden files are left out."""
    saving, at = Saving(propose, bypass), open_account(account)
    where = {"type": "resources", "space": space or at.admin("accounts/get")["scope"]}
    stored = {item["name"]: item for item in at.pages("content/list", **where)}
    root = path if path.is_dir() else path.parent
    uploaded, failed = [], []
    walked = walk(path, lambda name: name[0] == ".")
    for each, reason in (dict.fromkeys(walked.links, LINK) | walked.left_out).items():
        output.warn(f"{each} is left out: {reason}.")
    for file in output.progress(walked.files, "Uploading"):
        # macOS spells accents in file names otherwise than everybody types them.
        relative = unicodedata.normalize("NFC", file.relative_to(root).as_posix())
        name = f"{prefix.strip('/')}/{relative}".removeprefix("/")
        old = stored.get(name)
        try:
            Resource.check_name(name)
            fields = _fields_of(file) | {"description": old["description"] if old else ""}
            changed = not old or Resource.parse(fields).named(name).digest() != old["digest"]
            entry: Json = {"path": str(file), "name": name, "changed": changed}
            if changed and not dry_run:
                request = {"account": at.slug, "name": name, "definition": fields, "note": "upload"}
                if proposal := saving.put(at.api, request | where).get("proposal"):
                    entry["proposal"] = proposal
            uploaded.append(entry)
        except (OSError, Refusal, Refused) as error:
            failed.append({"path": str(file), "reason": cause_of(error)})
            output.note(f"{file}: {cause_of(error)}", "red")
    news = sum(bool(each["changed"]) for each in uploaded)
    summary = f"{'Would upload' if dry_run else 'Uploaded'} {output.count(news, 'file')}"
    summary += f"; {len(uploaded) - news:,} unchanged, {len(failed):,} failed."
    output.report(as_json, {"uploaded": uploaded, "failed": failed}, summary)
    tell_of_proposals([each["proposal"] for each in uploaded if "proposal" in each])
    raise typer.Exit(1 if failed else 0)


def _fields_of(file: Path) -> Json:
    try:
        content = read_bytes(file, MAX_TEXT_BYTES)
    except Failure:
        raise Refusal("limit_exceeded", "over the limit of 384 KiB") from None
    with suppress(Failure):
        if "\0" not in (text := text_of(content, file)):
            return {"content": text}
    if str(Resource(content="", encoding="base64").named(file.name).mime_type).startswith("text/"):
        raise Refusal("invalid_params", "not UTF-8 text; save the file with the encoding UTF-8")
    return {"content": base64.b64encode(content).decode(), "encoding": "base64"}
