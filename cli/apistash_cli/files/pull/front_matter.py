"""Changes the fields of a file's front matter, and keeps the others as typed."""

import re

from apistash import Json
from apistash_cli.files.pull.fields import changed
from apistash_cli.files.read import front_matter
from apistash_cli.text import yaml_edits
from apistash_cli.text.front_matter import block_of


def with_fields(text: str, new: Json, as_typed: Json) -> str:
    """The file's text with `new` for its fields. `as_typed` gives the exact text for some."""
    (old, body), (block, _) = front_matter.read(text), block_of(text)
    if old == new:
        return text
    if not old:
        return f"---\n{_by_key('', {}, new, as_typed)}---\n\n{body.lstrip(chr(10))}"
    if front_matter.is_yaml(text) and not as_typed.keys() & set(changed(old, new)):
        return text.replace(block, yaml_edits.edited(block, new), 1)
    return text.replace(block, _by_key(block, old, new, as_typed), 1)


def _by_key(block: str, old: Json, new: Json, as_typed: Json) -> str:
    """For front matter that is no YAML as a whole, such as one with `globs: *.tsx`."""
    chunks = {key: "\n".join(lines).rstrip() for key, lines in front_matter.by_key(block).items()}
    for key in changed(old, new):
        if key not in new:
            line = ""
        elif key in as_typed:
            line = f"{key}: {as_typed[key]}".rstrip() + "\n"
        else:
            line = yaml_edits.written_anew({key: new[key]})
        found = key in chunks and re.search(rf"(?m)^{re.escape(chunks[key])}[ \t]*\n", block)
        block = block[: found.start()] + line + block[found.end() :] if found else block + line
    return block
