"""A Skill as a client's skill. Its files stay as they are, but for what would be misread."""

import re
from collections.abc import Callable

from apistash import Json
from apistash_cli.clients import formats
from apistash_cli.clients.formats import ARGUMENTS, MANUAL_ONLY, File, Formats, Item, Piece, Written
from apistash_cli.clients.marks import LIBRARY
from apistash_cli.clients.translate.prompts import command_files
from apistash_cli.text import front_matter, names

MAIN_FILE = "SKILL.md"
# Where a Skill holds the files beside its folder that it refers to, such as ../_shared/list.md.
OUTSIDE = "_outside"
# Where a skill goes that the client must not find, since it would offer it to the model.
_UNLISTED = f"{LIBRARY}/skills"


def write(client: Formats, item: Item) -> Written:
    skill, settings = item.definition, item.definition["front_matter"]
    stored = {
        each["path"]: File(each["sha256"], None, each.get("executable", False))
        for each in skill["files"]
    }
    if not all(map(names.is_safe_path, stored)):
        return Written(
            {}, lost=("it has a path that not every system can hold, so it is left out",)
        )

    def read(path: str) -> str:
        file = stored.get(path)
        return item.read(file.sha256).decode(errors="surrogateescape") if file else ""

    is_manual = is_manual_only(settings, read)
    needs_command = is_manual and not client.has_manual_skills
    unit = f"{'skills' if item.is_listed and not needs_command else _UNLISTED}/{item.name}"
    main = read(MAIN_FILE) if item.text is None else front_matter.markdown(settings, item.text)
    texts = {MAIN_FILE: _with_own_paths(client, item, unit, _headed(client, item, main, is_manual))}
    if outside := [path for path in stored if path.startswith(f"{OUTSIDE}/")]:
        texts = {path: read(path) for path in stored if path.endswith(".md")} | texts
        texts = {path: _with_links(path, text, outside) for path, text in texts.items()}
    if is_manual:
        texts |= client.manual_skill_files(read)
    files, units = {f"{unit}/{path}": file for path, file in stored.items()}, [unit]
    for path, text in texts.items():
        new = File.of(text, path in stored and stored[path].executable)
        if path not in stored or stored[path].sha256 != new.sha256:
            files[f"{unit}/{path}"] = new
    if needs_command:
        command = _command(client, item, unit, texts[MAIN_FILE])
        files, units = files | command, [*command, unit]
    others = (each for each in formats.every() if each is not client)
    limits = {name for each in others for name in each.other_limits("skills", settings)}
    unenforced = (
        (f"{client.title} cannot enforce its {', '.join(sorted(limits))}",) if limits else ()
    )
    return Written(files, tuple(units), item.name, offered=not is_manual, unenforced=unenforced)


def is_manual_only(settings: Json, read: Callable[[str], str]) -> bool:
    """Whether only a person may start it, in whichever client's way it says so."""
    in_files = (each.is_manual_skill(read) for each in formats.every())
    return front_matter.is_yes(settings.get(MANUAL_ONLY)) or any(in_files)


def own_paths(skill: Json) -> re.Pattern[str]:
    """Finds where a skill spells out its own folder, as in .agents/skills/NAME/run.sh."""
    folders = filter(None, (skill["front_matter"]["name"], skill.get("folder")))
    start = r"(?<![\w/.~-])(?P<start>(?:~|\.|\$\{?\w+\}?)/)?"
    return re.compile(
        rf"{start}(?P<path>\.[a-z]+/skills/(?:{'|'.join(map(re.escape, folders))}))(?![\w-]|\.\w)"
    )


def _headed(client: Formats, item: Item, text: str, is_manual: bool) -> str:
    """SKILL.md with the fields that this client needs."""
    skill, wanted = item.definition, dict[str, object]()
    name, description = (skill["front_matter"][key] for key in ("name", "description"))
    if client.names_skills_by_folder:
        wanted |= {} if item.name in (name, skill.get("folder")) else {"name": item.name}
    else:
        wanted |= {} if front_matter.typed(text, "description") else {"description": description}
        typed = front_matter.typed(text, "name").partition(" #")[0].strip("\"' ")
        wanted |= {} if typed == item.name else {"name": item.name}
    if is_manual and not client.manual_skill_files(lambda _: ""):
        wanted |= {} if front_matter.typed(text, MANUAL_ONLY) == "true" else {MANUAL_ONLY: True}
    for key, value in wanted.items():
        text = front_matter.with_field(text, key, value)
    return text


def _with_own_paths(client: Formats, item: Item, unit: str, text: str) -> str:
    here = _path_to(client, item, unit)

    def moved(found: re.Match[str]) -> str:
        in_home = found["start"] in ("~/", "$HOME/", "${HOME}/")
        is_right = found["path"] == f"{client.folder}/{unit}" and in_home == (item.place == "home")
        return found[0] if is_right else here

    if "/skills/" in text:  # compiling a pattern for each Skill is slow
        text = own_paths(item.definition).sub(moved, text)
    for other in formats.every():
        if other.skill_variable not in ("", client.skill_variable):
            text = text.replace(other.skill_variable, here)
    return text


def _path_to(client: Formats, item: Item, unit: str) -> str:
    usual = client.home().as_posix() if item.place == "home" else client.folder
    return f"{item.folder or usual}/{unit}"


def _with_links(path: str, text: str, outside: list[str]) -> str:
    """Points a document's links that leave the skill at the copies inside it."""
    if path.startswith(f"{OUTSIDE}/"):
        return text
    up = "../" * path.count("/")
    tops = "|".join(sorted({re.escape(each.split("/")[1]) for each in outside}))
    link = rf"(?<![\w./-])(?:\./)?{re.escape(up)}\.\./({tops})(?![\w-]|\.\w)"
    return re.sub(link, rf"{up}{OUTSIDE}/\1", text)


def _command(client: Formats, item: Item, unit: str, main: str) -> dict[str, File]:
    body = front_matter.block_of(main.removeprefix("\ufeff").replace("\r\n", "\n"))[1].strip("\n")
    text = f"{body}\n\nThe files that this refers to are in {_path_to(client, item, unit)}."
    text = text.replace(ARGUMENTS, "").replace("$ARGUMENTS", ARGUMENTS)
    text = (client.spelled(Piece("text", text)) or text).replace(ARGUMENTS, client.arguments)
    files = command_files(client, item.name, {"description": item.definition["description"]}, text)
    return {path: File.of(each) for path, each in files.items()}
