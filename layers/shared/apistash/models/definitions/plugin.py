"""A Plugin's definition: a folder with a manifest. All else is read from its files' bytes."""

import json
import re
from itertools import islice
from typing import Annotated, Self

from pydantic import AfterValidator

from apistash import Json
from apistash.models.base import invalid
from apistash.models.definitions.folder import Files, Folder, FolderFile, Read
from apistash.models.errors import Refusal, bad_field
from apistash.models.plugin.layout import Layout, layout_of
from apistash.models.plugin.manifest import CLAUDE_MANIFEST, BadPlugin, json_in, manifest_in
from apistash.models.plugin.secrets import require_no_secret


def _with_manifest(files: list[FolderFile]) -> list[FolderFile]:
    if manifest_in([file.path for file in files]) is None:
        raise invalid(f"must include {CLAUDE_MANIFEST}, or plugin.json as in Agent Plugins")
    return files


class Plugin(Folder):
    files: Annotated[Files, AfterValidator(_with_manifest)]

    @classmethod
    def of(cls, files: list[FolderFile], read: Read) -> Self:
        """With the description that its manifest gives."""
        plugin = cls.parse({"files": files})
        return plugin.but(description=description_in(plugin.layout(read).manifest))

    @property
    def main_path(self) -> str:
        return manifest_in([file.path for file in self.files]) or CLAUDE_MANIFEST

    def layout(self, read: Read) -> Layout:
        by_path = {file.path: file for file in self.files}
        try:
            return layout_of(by_path, lambda path: read(by_path[path]))
        except BadPlugin as bad:
            raise Refusal("invalid_params", str(bad)) from None

    def check_files(self, name: str, read: Read) -> None:
        layout = self.layout(read)
        if layout.manifest["name"] != name:
            raise bad_field(f"must be the name in the Plugin's own {self.main_path}", "name")
        if self.description != description_in(layout.manifest):
            raise bad_field(f"must be the one in the Plugin's own {self.main_path}", "description")
        try:
            for server in layout.servers:
                require_no_secret(server)
        except BadPlugin as bad:
            raise Refusal("invalid_params", str(bad)) from None

    def with_name(self, manifest: bytes, name: str) -> tuple[Self, list[bytes]]:
        """The Plugin under another name, and its new manifest, which keeps every other byte."""
        if json_in(self.main_path, manifest)["name"] == name:
            return self, []
        names = islice(re.finditer(rb'"name"\s*:\s*("(?:[^"\\]|\\.)*+")', manifest), 50)
        tries = (
            manifest[: n.start(1)] + json.dumps(name).encode() + manifest[n.end(1) :] for n in names
        )
        new = next((each for each in tries if json.loads(each)["name"] == name), None)
        if new is None:
            raise bad_field(f"cannot be changed here, as {self.main_path} is written", "name")
        main = FolderFile.of(self.main_path, new, self.main_file.executable)
        return self.but(files=[main if f.path == main.path else f for f in self.files]), [new]


def description_in(manifest: Json) -> str:
    return str(manifest.get("description", "")).strip()[:4096]
