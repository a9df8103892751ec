"""Inputs that are cheap to write and would be costly to read. Each is refused, by name."""

import resource
import subprocess
import tracemalloc

import pytest

from apistash_cli.files.workspace.reader import read_workspace
from apistash_cli.text import yaml_tree
from tests.support.command import APISTASH

MIB = 2**20
ALIASES = "a: &a " + "x" * 50_000 + "\nb: [" + "*a," * 24_000 + "]\n"
SHARED = "account: a\nagents:\n- {name: a, identity: &a " + "x" * 380_000 + "}\n"
ENTRY = "account: a\nagents:\n- name: a\n  identity: x\n  front_matter: {a: "

QUICK = {
    "aliases.md": (lambda: f"---\n{ALIASES}---\nHi", "aliases written out"),
    "native.md": (lambda: f"---\napistash: 1\n{ALIASES}---\nHi", "aliases repeat"),
    "list.md": (lambda: "- a\n" * (MIB - 1), "2 MiB"),
    "components.md": (
        lambda: "---\napistash: 1\n---\n" + "```yaml component\nkey: a\n```\n" * 140_000,
        "256 entries",
    ),
    "dots.toml": (lambda: "developer_instructions='a'\n" + "a." * 50_000 + "a=1", "too deeply"),
    "shared.yaml": (lambda: SHARED + "- {name: b, identity: *a}\n" * 50_000, "aliases repeat"),
    "deep.yaml": (lambda: f"{ENTRY}{'[' * 40}1{']' * 40}}}", "nested deeper than the limit of 32"),
    "chain.yaml": (
        lambda: (
            "a0: &a0 {}\n" + "".join(f"a{n + 1}: &a{n + 1} {{a: [*a{n}]}}\n" for n in range(999))
        ),
        "nested deeper",
    ),
    "deep.json": (lambda: '{"agents": ' + "[" * 40 + "]" * 40 + "}", "nested deeper"),
}
SLOW = {
    "wide.yaml": (lambda: f"{ENTRY}{'[' * 25}{'1,' * 1_990_000}{']' * 25}}}", "100,000 values"),
    "wide.json": (lambda: '{"agents": [[' + "1," * 1_990_000 + "1]]}", "100,000 values"),
    "short-list.md": (lambda: "- a\n" * (MIB // 2 - 9), "too many lines"),
    "nested.md": (lambda: ("- " * 9 + "a\n") * 100_000, "too many lines"),
    "quoted.md": (lambda: ">" * 19 + " a\n" + "b\n" * 1_000_000, "too many lines"),
    "faults.yaml": (lambda: "account: a\nagents: [" + "1," * 200_000 + "]", "and 80 more"),
    "dense.yaml": (lambda: "account: a\nagents: [" + "1," * 300_000 + "]", "every 8 characters"),
    "objects.json": (lambda: '{"agents": [' + "{}," * 20 * MIB + "{}]}", "2,000,000 values"),
}


@pytest.mark.thorough
@pytest.mark.parametrize("name", QUICK)
def test_a_costly_file_is_refused_by_name(cli, tmp_path, name):
    content, cause = QUICK[name]
    (tmp_path / name).write_text(content())
    ran = cli("lint", tmp_path / name, code=1)
    assert name in ran.out + ran.err
    assert cause in ran.out + ran.err


def capped(*arguments, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_AS, (1024 * MIB, 1024 * MIB))

    command = [*APISTASH, *arguments]
    return subprocess.run(
        command, capture_output=True, text=True, preexec_fn=cap, timeout=120, **options
    )


@pytest.mark.thorough
@pytest.mark.parametrize("name", SLOW)
def test_a_costly_file_is_refused_within_a_gibibyte(tmp_path, name):
    content, cause = SLOW[name]
    (tmp_path / name).write_text(content())
    ran = capped("lint", tmp_path / name)
    assert cause in ran.stdout + ran.stderr


@pytest.mark.thorough
@pytest.mark.usefixtures("cli")
@pytest.mark.parametrize(
    "command",
    [
        "apply /dev/zero",
        "lint /dev/zero",
        "resources upload /dev/zero --account example",
        "call bootstrap -",
        "login http://127.0.0.1:1",
    ],
)
def test_an_endless_input_is_refused_at_its_limit(command):
    with open("/dev/zero") as endless:  # noqa: PTH123
        ran = capped(*command.split(), stdin=endless)
    assert "over the limit of" in ran.stdout + ran.stderr


def test_a_long_list_is_read_whole_and_its_fault_has_its_own_place(cli, tmp_path):
    entries = [f"- {{name: a{n}, identity: é😀}}" for n in range(250)]
    (file := tmp_path / "w.yaml").write_text("\n".join(["account: example\nagents:", *entries]))
    assert len(cli("apply", file, "--dry-run", "--json").json["changes"]) == 250
    text = file.read_text()
    file.write_text(text.replace("a240", "A240"))
    assert ":243:4: agents[240].name" in cli("apply", file, code=1).err
    file.write_text(text + "\n- name: b\n  identity: Use #tags")
    assert "starts a comment" in cli("apply", file, code=1).err


@pytest.mark.thorough
def test_a_values_memory_does_not_grow_with_its_depth():
    def peak(depth):
        tracemalloc.start()
        try:
            yaml_tree.parse("[" * depth + "1," * 10_000 + "]" * depth)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(30) < 1.2 * peak(1)


@pytest.mark.thorough
def test_a_large_file_of_ordinary_content_is_read_whole(tmp_path):
    grant = "{space: own, types: [agents, rules], actions: [create, update]}"
    entry = (
        "- {name: c%d, capabilities: [agents, tools], tools: [list_*], grants: [" + grant + "]}\n"
    )
    text = "account: a\nconnections:\n" + "".join(entry % n for n in range(20_000))
    (file := tmp_path / "w.yaml").write_text(text)
    assert len(read_workspace(file).workspace.connections) == 20_000
