"""`apistash push`."""

import random
import shutil
from pathlib import Path

import pytest

from tests.support.files import skill, tree, write
from tests.support.skills import read

SAMPLES = Path(__file__).parents[1] / "samples"
PDF = skill(
    "pdf", {"bin/run": "#!/bin/sh\r\n", "a b/é.png": b"\x89\0\xff", "empty": "", ".hid": "x"}
)


def stored(ran, *fields):
    return {each["name"]: tuple(each[field] for field in fields) for each in ran.json["imported"]}


@pytest.mark.thorough
def test_each_sample_is_stored_as_what_it_is_and_a_second_push_writes_nothing(world, cli, tmp_path):
    folder = shutil.copytree(SAMPLES, tmp_path / "files")
    before = world.items()
    planned = stored(cli("push", folder, "--json", "--dry-run", code=1), "type")
    assert world.items() == before
    assert stored(cli("push", folder, "--json", code=1), "type") == planned
    assert {name: type for name, (type,) in planned.items() if type != "agents"} == {
        **dict.fromkeys(["bike-shop", "house-style", "recipes-ja"], "rules"),
        **dict.fromkeys(["tide-tables", "tide-tables-surges"], "skills"),
        "restock": "prompts",
    }
    rules = world.bootstrap("assigned")["rules"]
    assert [each["name"] for each in rules["always_on"]] == ["house-style"]
    assert rules["available"][0]["globs"] == ["**/*.{ts,tsx}", "Makefile"]
    before = world.items()
    assert "(Rule, for **/*.{ts,tsx} Makefile)" in cli("push", folder, code=1).out
    assert world.items() == before


def test_a_skill_comes_back_byte_for_byte_over_mcp_and_by_export(world, cli, tmp_path):
    source = write(tmp_path / "in", PDF) / "skills/pdf"
    write(source, {"__pycache__/a.pyc": "clutter"})
    assert stored(cli("push", source, "--json"), "files_sent") == {"pdf": (5,)}
    shutil.rmtree(source / "__pycache__")
    assert read(world, "assigned", "skill://pdf/bin/run") == b"#!/bin/sh\r\n"
    cli("export", tmp_path / "out", "--type", "skills")
    assert tree(tmp_path / "out/skills/pdf") == tree(source)
    (source / "bin/run").chmod(0o644)
    assert stored(cli("push", source, "--json"), "version", "files_sent") == {"pdf": (2, 0)}
    cli("export", tmp_path / "out", "--type", "skills")
    assert tree(tmp_path / "out/skills/pdf") == tree(source)


@pytest.mark.thorough
def test_a_cut_push_leaves_the_old_version_and_a_rerun_sends_only_the_rest(world, cli, tmp_path):
    cli("push", write(tmp_path, skill("pdf", {"0.md": "old"})))
    write(tmp_path, skill("pdf", {f"{n}.md": f"new {n}" for n in range(40)}))
    stages = []

    def cut(function, event):
        stages.extend([event] * event["rawPath"].endswith("skills/stage"))
        return {"statusCode": 504} if len(stages) == 2 else world.stack.invoke(function, event)

    with world.served(cut) as url:
        assert "same command" in cli("push", tmp_path, code=1, APISTASH_URL=url).err
    assert read(world, "assigned", "skill://pdf/0.md") == b"old"
    ran = cli("push", tmp_path, "--json")
    assert stored(ran, "version", "files_sent") == {"pdf": (2, 4)}
    assert "pdf: sent 4 of 4 files" in ran.err
    assert read(world, "assigned", "skill://pdf/0.md") == b"new 0"


def test_a_skill_past_a_limit_or_with_a_bad_path_is_refused_while_the_others_go_in(cli, tmp_path):
    bad = {
        "many": ({f"{n}.md": "" for n in range(512)}, "limit of 512"),
        "large": ({"big.bin": b""}, "big.bin is over the limit of 3 MiB"),
        "heavy": ({f"{n}.bin": b"" for n in range(6)}, "16 MiB"),
        "slash": ({"a\\b.md": ""}, "a\\b.md"),
        "colon": ({"c:d.md": ""}, "c:d.md"),
        "linked": ({}, "out is a link"),
        "nameless": ({"SKILL.md": "Do it."}, "needs a name and a description"),
        "spaced": ({"SKILL.md": "---\nname: A B\ndescription: d\n---\n"}, "name: a-b"),
        "twin": ({"SKILL.md": "---\nname: good\ndescription: d\n---\n"}, "has the name 'good' too"),
    }
    for name, (files, _) in (bad | {"good": ({}, "")}).items():
        write(tmp_path, skill(name, files))
    for path in tmp_path.rglob("*.bin"):
        with path.open("wb") as file:
            file.truncate(3 * 2**20 + (path.name == "big.bin"))
    (tmp_path / "skills/linked/out").symlink_to(tmp_path)
    write(tmp_path, skill("cased", {"a.md": "", "A.md": ""}))
    if len(list((tmp_path / "skills/cased").iterdir())) == 3:
        bad["cased"] = ({}, "ignores case")
    ran = cli("push", tmp_path, "--json", code=1)
    reasons = {Path(each["path"]).parent.name: each["reason"] for each in ran.json["failed"]}
    assert reasons.keys() == bad.keys()
    assert [name for name, (_, cause) in bad.items() if cause not in reasons[name]] == []
    assert "good" in stored(ran)


@pytest.mark.thorough
def test_an_unrelated_skill_replaces_one_of_its_name_only_when_asked(cli, tmp_path):
    cli("push", write(tmp_path / "a", skill("pdf")))
    moved = write(tmp_path / "b", skill("pdf", {"more.md": "More."}))
    assert stored(cli("push", moved, "--json"), "version") == {"pdf": (2,)}
    other = write(tmp_path / "c", {"SKILL.md": "---\nname: pdf\ndescription: Other.\n---\n"})
    assert "--overwrite" in cli("push", other, code=1).err
    assert stored(cli("push", other, "--overwrite", "--json"), "version") == {"pdf": (3,)}


def test_a_skill_past_a_soft_limit_is_stored_with_a_warning(cli, tmp_path):
    write(tmp_path, {"SKILL.md": f"---\nname: wordy\ndescription: {'x' * 1025}\n---\nDo it."})
    ran = cli("push", tmp_path, "--json")
    assert stored(ran, "version") == {"wordy": (1,)}
    assert "1,025 characters" in ran.err


@pytest.mark.thorough
def test_a_skill_of_16_mib_goes_round(cli, tmp_path):
    files = {f"{n}.bin": random.Random(n).randbytes(3 * 2**20) for n in range(5)}
    room = 2**20 - len(skill("big")["skills/big/SKILL.md"])
    write(tmp_path / "in", skill("big", files | {"rest.bin": random.Random(9).randbytes(room)}))
    cli("push", tmp_path / "in")
    cli("export", tmp_path / "out", "--type", "skills")
    assert tree(tmp_path / "out") == tree(tmp_path / "in")


def test_a_file_anywhere_below_a_teams_folder_goes_to_that_team(cli, tmp_path):
    paths = ["legal/agents/a.md", "legal/.claude/commands/x/y/b.md", "nobody/agents/c.md"]
    write(tmp_path / "team", dict.fromkeys(paths, "Do it."))
    ran = cli("push", tmp_path, "--json")
    spaces = {"a": ("team:legal",), "x-y-b": ("team:legal",), "c": ("organization",)}
    assert stored(ran, "space") == spaces
    assert "there is no team:nobody" in ran.err


def test_a_rule_that_was_stored_as_an_agent_is_pushed_with_the_way_to_delete_that(cli, tmp_path):
    entry = "account: example\nagents: [{file: style.mdc}]"
    cli("apply", write(tmp_path, {"style.mdc": "Use tabs.", "w.yaml": entry}) / "w.yaml")
    ran = cli("push", tmp_path, "--json")
    assert stored(ran, "type") == {"style": ("rules",)}
    assert "apistash agents delete organization/style" in ran.err


@pytest.mark.thorough
def test_one_edit_to_one_rule_reaches_every_role_and_makes_one_version(world, cli, tmp_path):
    files = {f"agents/a{n}.md": "You help." for n in range(3)}
    cli("push", write(tmp_path, files | {".claude/rules/shared.md": "Be brief."}))
    ran = cli("push", write(tmp_path, {".claude/rules/shared.md": "Be kind."}), "--json")
    assert [name for name, (version,) in stored(ran, "version").items() if version > 1] == [
        "shared"
    ]
    for n in range(3):
        [rule] = world.bootstrap("assigned", f"a{n}")["rules"]["always_on"]
        assert rule["instructions"] == "Be kind."
