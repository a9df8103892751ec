"""No command undoes an edit that was made on the server, unless it is told to."""

import pytest

from tests.support.files import skill, write
from tests.support.outages import sends
from tests.support.skills import put_skill
from tests.support.team import TEAM, with_maintainers
from tests.tools.test_credentials import TOKEN

thorough = pytest.mark.thorough
OWN = f"account: example\nspace: {TEAM}\nagents: [{{file: role.md}}]"
ITEM = {"type": "agents", "space": TEAM, "name": "role"}


@pytest.fixture(params=["apply", "push"])
def run(request, cli, tmp_path):
    """Runs the command, or `pull`, on a file that the command has stored."""
    write(tmp_path, {"w.yaml": OWN, "role.md": "Old."})
    path = tmp_path / ("w.yaml" if request.param == "apply" else "role.md")

    def run(*more, verb=request.param, **options):
        return cli(verb, path, "--space", TEAM, *more, **options)

    run()
    return run


def fix(world, text="Fixed."):
    world.admin("content/put", definition={"identity": text}, note="Outage", **ITEM)


def identity(world):
    return world.admin("content/get", **ITEM)["definition"]["identity"]


@thorough
def test_an_unchanged_file_undoes_no_fix_but_with_overwrite(world, run):
    fix(world)
    before, ran = world.items(), run(code=1)
    assert all(each in ran.out + ran.err for each in ("ahead", "Outage", "apistash pull"))
    assert world.items() == before
    run("--overwrite")
    assert identity(world) == "Old."


@thorough
def test_ones_own_changes_and_a_pulled_fix_are_no_drift(world, run, tmp_path):
    for text in ("New.", "Old."):
        write(tmp_path, {"role.md": text})
        run()
    fix(world)
    run(verb="pull")
    run()
    write(tmp_path, {"role.md": "Fixed better."})
    run()
    assert identity(world) == "Fixed better."


@thorough
@pytest.mark.parametrize("options", [(), ("--overwrite",)])
def test_an_edit_that_arrives_during_the_run_stays_and_is_named(world, run, tmp_path, options):
    def between(function, event):
        if sends(event, "content/put"):
            fix(world)
        return world.stack.invoke(function, event)

    write(tmp_path, {"role.md": "New."})
    with world.served(between) as url:
        assert "saved version 2" in run(*options, code=1, APISTASH_URL=url).err
    assert identity(world) == "Fixed."


@thorough
def test_a_colleagues_stale_checkout_undoes_no_push(world, cli, tmp_path):
    ann, bob = with_maintainers(world, cli)
    path = (tmp_path / "role.md", "--space", TEAM)
    for who, text, code in ((ann, "Old.", 0), (ann, "New.", 0), (bob, "Old.", 1)):
        write(tmp_path, {"role.md": text})
        who("push", *path, code=code)
    bob("pull", *path)
    assert identity(world) == (tmp_path / "role.md").read_text() == "New."


@thorough
def test_an_unchanged_file_undoes_no_fix_that_was_pushed_from_an_export(world, cli, tmp_path):
    own = (write(tmp_path / "own", {"role.md": "Old."}) / "role.md", "--space", TEAM)
    cli("push", *own)
    cli("export", tmp_path / "out")
    [copy] = (tmp_path / "out").rglob("role.md")
    for old, new in (("Old.", "Better."), ("Better.", "Fixed.")):
        copy.write_text(copy.read_text().replace(old, new))
        cli("push", copy)
    assert "ahead" in cli("push", *own, code=1).err
    assert identity(world) == "Fixed."
    cli("pull", *own)
    assert own[0].read_text() == "Fixed."
    own[0].write_text("Fixed better.")
    cli("push", *own)
    assert identity(world) == "Fixed better."


@thorough
def test_a_skill_and_a_document_are_guarded_while_the_other_files_go_in(world, cli, tmp_path):
    cli("push", write(tmp_path / "a", skill("pdf")))
    put_skill(world, "pdf", {"fix.md": b"Fixed."})
    ran = cli("push", write(tmp_path / "a", skill("doc")), "--json", code=1).json
    assert ([each["name"] for each in ran["imported"]], len(ran["failed"])) == (["doc"], 1)
    upload = ("resources", "upload", write(tmp_path / "b", {"a.md": "Old."}))
    cli(*upload)
    world.put("a.md", type="resources", content="Old.", description="Ours.")
    cli(*upload[:2], write(tmp_path / "b", {"a.md": "New."}))
    world.put("a.md", type="resources", content="Fixed.")
    assert "ahead" in cli(*upload, code=1).err
    cli(*upload, "--overwrite")


@thorough
def test_apply_undoes_no_rename_and_the_nightly_check_exits_3(world, cli, tmp_path):
    file = write(tmp_path, {"w.yaml": OWN, "role.md": "Old."}) / "w.yaml"
    cli("apply", file)
    world.admin("content/rename", new_name="critic", **ITEM)
    assert "renamed it to critic" in cli("apply", file, "--prune", code=1).out
    cli("apply", file, "--dry-run", "--exit-code", code=3)
    cli("apply", file, "--overwrite")
    assert identity(world) == "Old."


@thorough
def test_a_credential_is_refused_before_anything_is_sent(world, cli, tmp_path):
    files = skill("pdf", {"run.sh": f"#!\nGH={TOKEN}"}) | {"role.md": "Old."}
    write(tmp_path, files | {"w.yaml": OWN + "\nskills: [{folder: skills/pdf}]"})
    before, ran = world.items(), cli("apply", tmp_path / "w.yaml", code=1)
    assert "w.yaml:4:10: skills[0]: run.sh: line 2 holds a GitHub token" in ran.err
    assert world.items() == before
    for options in (("--dry-run",), ()):
        ran = cli("push", tmp_path, "--json", *options, code=1)
        assert [each["name"] for each in ran.json["imported"]] == ["role"]
        assert "run.sh: line 2" in ran.json["failed"][0]["reason"]
        assert TOKEN not in ran.out + ran.err


@thorough
def test_a_credential_is_placed_by_its_files_own_line(cli, tmp_path):
    write(tmp_path, {"a.md": f"---\nname: a\n---\nYou help.\n\n## Access\n\nUse {TOKEN}."})
    assert "a.md: line 8 holds" in cli("push", tmp_path, code=1).err


@thorough
def test_two_runs_of_one_change_at_once_both_succeed(world, run, tmp_path):
    def twice(function, event):
        if sends(event, "content/put"):
            world.stack.invoke(function, event)
        return world.stack.invoke(function, event)

    write(tmp_path, {"role.md": "New."})
    with world.served(twice) as url:
        run(APISTASH_URL=url)
    assert world.admin("content/get", **ITEM)["version"] == 2
