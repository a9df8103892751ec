"""Writes an item for a client, and reads the result with libraries that are not ours."""

import hashlib
import tomllib

import yaml

from apistash_cli.clients import formats
from apistash_cli.clients.formats import Item
from apistash_cli.clients.translate.items import write

DEFAULTS = {
    "agents": {"description": "Reviews.", "identity": "You review.", "components": []},
    "rules": {"description": "", "instructions": "No any."},
    "prompts": {"description": "Fixes.", "template": "Fix it.", "arguments": []},
}


def meaning(path, text):
    """A file's fields, and its text as `body`."""
    if path.endswith(".toml"):
        fields = tomllib.loads(text)
        body = fields.pop("developer_instructions", None) or fields.pop("prompt")
        return fields | {"body": body.strip()}
    if path.endswith(".yaml"):
        return yaml.safe_load(text)
    if not text.startswith("---\n"):
        return {"body": text.strip()}
    block, _, body = text[3:].partition("\n---\n")
    if path.endswith(".mdc"):  # Cursor's globs are no YAML
        lines = block.split("\n")
        block = "\n".join(f"globs: '{x[7:]}'" if x.startswith("globs:") else x for x in lines)
    return (yaml.safe_load(block) or {}) | {"body": body.strip()}


def written(client, type, name="a", place="project", **definition):
    return write(formats.of(client), Item(type, name, DEFAULTS[type] | definition, place))


def written_skill(client, files, fields, name=None, place="project", **more):
    """Returns the result, and each file's text by its path."""
    digests = {path: hashlib.sha256(text.encode()).hexdigest() for path, text in files.items()}
    contents = {digests[path]: text.encode() for path, text in files.items()}
    skill = {"description": fields["description"], "front_matter": fields} | more
    skill["files"] = [{"path": path, "sha256": digest} for path, digest in digests.items()]
    adapter = formats.of(client)
    name = name or adapter.file_name("skills", fields["name"], skill)
    result = write(adapter, Item("skills", name, skill, place, read=contents.__getitem__))
    texts = {p: (f.content or contents[f.sha256]).decode() for p, f in result.files.items()}
    return result, texts


def main_of(result):
    """The meaning of an Agent's, a Rule's or a Prompt's first file."""
    path, file = next(iter(result.files.items()))
    return meaning(path, file.content.decode())
