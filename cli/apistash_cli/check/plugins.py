"""The step that stores a Plugin, and downloads its file as the hook does."""

import base64
import json

from apistash.models.definitions.folder import FolderFile
from apistash.models.plugin.manifest import CLAUDE_MANIFEST
from apistash.operations import ops
from apistash_cli.check.probe import Probe, require

NAME = "kit"


def store_and_download(probe: Probe) -> None:
    manifest = json.dumps({"name": NAME}).encode()
    file = FolderFile.of(CLAUDE_MANIFEST, manifest, False)
    encoded = base64.b64encode(manifest).decode()
    definition = {"files": [file.model_dump()]}
    probe.admin(ops.content.put(type="plugins", name=NAME, definition=definition, files=[encoded]))
    listed = probe.post("/v1/sync", {"types": ["plugins"], "can_ask": True})["items"]
    found = [each.get("when_asked") for each in listed if each["name"] == NAME]
    require(found == ["optional"], "The Plugin is not listed as optional.")
    wanted = {"items": [{"type": "plugins", "name": NAME, "sha256": file.sha256}]}
    files = probe.post("/v1/sync/download", wanted)["files"]
    require(files == [encoded], "The Plugin's file came back changed.")
