"""An Agent as a skill, the one form of other tools that can load a component on demand."""

import re

from apistash import Json
from apistash_cli.clients.formats import WRITTEN_FOR
from apistash_cli.clients.translate.agents import whole_text
from apistash_cli.text import front_matter

_OWN_PATH = re.compile(r"(?i)(?!(.*/)?skill\.md$)(\w[\w -]*/)*\w[\w. -]*\.[a-z]+")


def fields_of(name: str, agent: Json) -> Json:
    kept = {k: v for k, v in agent["front_matter"].items() if k not in ("name", WRITTEN_FOR)}
    return {"name": name, "description": agent["description"] or name} | kept


def files_of(name: str, agent: Json) -> dict[str, str]:
    always = [each for each in agent["components"] if "load_when" not in each]
    body, links, files = whole_text(agent | {"components": always}), "", dict[str, str]()
    for each in (each for each in agent["components"] if "load_when" in each):
        # An imported reference is named by its path, which the body's own links still use.
        path = each["name"] if _OWN_PATH.fullmatch(each["name"]) else f"references/{each['key']}.md"
        while any(path.lower() == taken.lower() for taken in files):
            path += ".md"
        files[path] = each["instructions"].rstrip("\n") + "\n"
        if path not in body:
            condition = " ".join(each["load_when"].split()).rstrip(".")
            links += f"- {condition}: read [{each['key']}]({path}).\n"
    body += f"\n## References\n\n{links}" if links else ""
    return {"SKILL.md": front_matter.markdown(fields_of(name, agent), body)} | files
