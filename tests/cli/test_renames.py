"""A renamed or moved file keeps its item, and `apply` says what a change breaks."""

import shutil
import subprocess

import pytest

from tests.support.files import skill, write
from tests.support.team import TEAM, review, with_maintainers

thorough = pytest.mark.thorough
AGENT = "---\nname: {}\n---\nYou review the changes to the website.\n\n## Tone\n\nQuote the line."
RULE = "Never log a card number.\nNever log a password either.\nMask both in every error."
OWN = f"""account: example
space: {TEAM}
agents: [{{file: agents/*.md}}]
rules: [{{file: rules/**}}]
skills: [{{folder: skills/*}}]"""
FILES = {"agents/a.md": AGENT.format("old"), "rules/old.md": RULE, "w.yaml": OWN} | skill("old")


@pytest.fixture
def repo(tmp_path):
    subprocess.run(["git", "init", "--quiet", tmp_path / "repo"], check=True)
    return write(tmp_path / "repo", FILES)


@pytest.fixture(params=["apply", "push"])
def store(request, cli, repo):
    words = ("apply", repo / "w.yaml", "--prune") if request.param == "apply" else ("push", repo)
    return lambda *more, by=cli, **options: by(*words, "--space", TEAM, *more, **options)


def ids(world, type):
    found = world.admin("content/list", type=type, space=TEAM)["items"]
    return {each["name"]: each["id"] for each in found if each["name"] != "code-reviewer"}


def assign(world, name="old"):
    world.connect("desk", teams=["engineering"], assignment={"space": TEAM, "name": name})


def role(world):
    return world.bootstrap("desk").get("agent", {}).get("name")


@thorough
def test_a_new_name_in_a_file_renames_its_agent_which_stays_somebodys_role(world, store, repo):
    store()
    assign(world)
    before = ids(world, "agents")
    write(repo, {"agents/a.md": AGENT.format("new")})
    assert "was old" in store().out
    assert (ids(world, "agents"), role(world)) == ({"new": before["old"]}, "engineering/new")


@thorough
@pytest.mark.parametrize("added", ["", "\nTest it."], ids=["as it was", "edited"])
def test_a_moved_rule_or_skill_keeps_its_item(world, store, repo, added):
    store()
    before = [ids(world, type)["old"] for type in ("rules", "skills")]
    (repo / "rules/old.md").unlink()
    (repo / "skills/old").rename(repo / "skills/new")
    main = skill("new")["skills/new/SKILL.md"] + added
    write(repo, {"rules/more/new.md": RULE + added, "skills/new/SKILL.md": main})
    store()
    assert [ids(world, type) for type in ("rules", "skills")] == [{"new": id} for id in before]
    stored = world.items()
    store()
    assert world.items() == stored


@thorough
def test_a_copy_or_an_unrelated_file_takes_no_item(world, store, repo):
    store()
    old = ids(world, "rules")["old"]
    write(repo, {"rules/copy.md": RULE})
    store()
    assert ids(world, "rules")["old"] == old
    (repo / "rules/old.md").unlink()
    write(repo, {"rules/other.md": "Use tabs."})
    store()
    assert ids(world, "rules")["other"] != old


@thorough
def test_a_push_takes_no_item_from_a_colleague_whose_file_is_not_here_yet(world, cli, repo):
    ann, bob = with_maintainers(world, cli)
    ann("push", repo / "rules", "--space", TEAM)
    (repo / "rules/old.md").unlink()
    bob("push", write(repo, {"rules/new.md": f"{RULE}\nTest it."}) / "rules", "--space", TEAM)
    assert sorted(ids(world, "rules")) == ["new", "old"]


@thorough
def test_an_entry_is_renamed_from_any_checkout_and_a_plan_only_key_sees_that(world, cli, repo):
    inline = "\nprompts: [{name: %s, template: Explain the change.}]"
    cli("apply", write(repo, {"w.yaml": OWN + inline % "old"}) / "w.yaml")
    other = repo.rename(repo.with_name("runner"))
    write(other, {"agents/a.md": "---\nname: new\n---\nAll new.", "w.yaml": OWN + inline % "new"})
    key = cli("connections", "create", "ci", "--plan", TEAM, "--json").json["key"]
    ran = cli("apply", other / "w.yaml", "--prune", "--dry-run", "--json", APISTASH_KEY=key)
    assert [(each["action"], each["was"]) for each in ran.json["changes"]] == [
        ("rename", "old")
    ] * 2


@thorough
def test_under_review_a_rename_keeps_the_role_and_only_the_edit_is_proposed(
    world, cli, store, repo
):
    ann, _ = with_maintainers(world, cli)
    store(by=ann)
    assign(world)
    review(world)
    write(repo, {"agents/a.md": AGENT.format("new") + " Be kind."})
    store(by=ann)
    store(by=ann)
    assert role(world) == "engineering/new"
    assert "kind" not in str(world.bootstrap("desk"))
    assert [each["name"] for each in world.admin("proposals/list")["items"]] == ["new"]


@thorough
def test_a_moved_document_keeps_its_resource(world, cli, repo):
    cli("resources", "upload", repo / "rules", "--space", TEAM)
    before = ids(world, "resources")
    (repo / "rules/old.md").rename(repo / "rules/new.txt")
    cli("resources", "upload", repo / "rules", "--space", TEAM)
    assert ids(world, "resources") == {"new.txt": before["old.md"]}


@thorough
@pytest.mark.parametrize(
    "entry", ["[{name: other, identity: Other.}]", "[{file: agents/a.md, exposed: false}]"]
)
def test_taking_away_a_role_is_said_first_and_needs_yes(world, cli, repo, entry):
    run = ("apply", repo / "w.yaml", "--prune")
    cli(*run)
    assign(world)
    write(repo, {"w.yaml": OWN.replace("[{file: agents/*.md}]", entry)})
    before = world.items()
    assert "lose their assigned role: desk" in cli(*run, "--dry-run").out
    ran = cli(*run, code=1)
    assert ("role: desk" in ran.out, "--yes" in ran.err, world.items()) == (True, True, before)
    cli(*run, "--yes")
    assert role(world) is None


ACCOUNT = """account: example
teams: [web]
members: [{user: a@example.com, teams: [web]}]
agents: [{name: one, space: "team:web", identity: One.}]
connections:
- {name: c, user: a@example.com, teams: [web], assignment: {space: "team:web", name: one}}"""


@thorough
@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("a@example.com, teams: [web]}]", "a@example.com}]", 1),
        (', assignment: {space: "team:web", name: one}', "", 1),
        ("teams: [web], assignment", "assignment", 1),
        ('one, space: "team:web", identity: One.}]', 'two, space: "team:web", identity: Two.}]', 0),
    ],
    ids=["leaves the team", "unassigned", "unbound", "gets another"],
)
def test_the_accounts_file_needs_yes_only_if_somebody_ends_up_with_no_role(
    world, cli, tmp_path, old, new, code
):
    world.apply(write(tmp_path, {"w.yaml": ACCOUNT}) / "w.yaml", prune=True)
    text = ACCOUNT.replace(old, new)
    write(tmp_path, {"w.yaml": text if code else text.replace("name: one}", "name: two}")})
    assert ("--yes" in cli("apply", tmp_path / "w.yaml", "--prune", code=code).err) == bool(code)


@thorough
def test_under_review_a_pruned_item_stays_until_its_deletion_is_approved(world, cli, repo):
    ann, bob = with_maintainers(world, cli)
    run = ("apply", repo / "w.yaml", "--prune", "--json")
    ann(*run)
    review(world)
    (repo / "rules/old.md").unlink()
    write(repo, {"w.yaml": OWN.replace("rules: [{file: rules/**}]", "")})
    [change] = ann(*run).json["changes"]
    assert (change["action"], list(ids(world, "rules"))) == ("delete", ["old"])
    again = bob(*run).json
    assert (again["changes"], again["waiting"][0]["proposal"]) == ([], change["proposal"])


@thorough
def test_a_like_file_from_another_download_takes_no_item(world, cli, tmp_path):
    cli("push", write(tmp_path / "one", {"rules/a.md": RULE}), "--space", TEAM)
    shutil.rmtree(tmp_path / "one")
    folder = write(tmp_path / "two", {"rules/b.md": f"{RULE}\nTest it."})
    cli("push", folder, "--space", TEAM)
    assert sorted(ids(world, "rules")) == ["a", "b"]
    (folder / "rules/b.md").unlink()
    cli("push", write(folder, {"rules/c.md": f"{RULE}\nProve it."}), "--space", TEAM)
    assert sorted(ids(world, "rules")) == ["a", "c"]


@thorough
def test_a_folder_that_becomes_a_repository_keeps_its_items_and_their_space(world, cli, tmp_path):
    folder = write(tmp_path / "plain", {"agents/a.md": AGENT.format("old"), "rules/old.md": RULE})
    write(folder, skill("old"))
    cli("push", folder, "--space", TEAM)
    before = [ids(world, type) for type in ("agents", "rules", "skills")]
    subprocess.run(["git", "init", "--quiet", folder], check=True)
    write(folder, {"agents/a.md": AGENT.format("old") + " Be kind.", "rules/old.md": "Log less."})
    write(folder, {"skills/old/SKILL.md": "---\nname: old\ndescription: Another.\n---\nNew."})
    forgot = cli("push", folder, code=1)
    assert (forgot.out + forgot.err).count(f"Pass --space {TEAM} again") == 3
    assert world.admin("content/list", type="rules", space="organization")["items"] == []
    cli("push", folder, "--space", TEAM)
    assert [ids(world, type) for type in ("agents", "rules", "skills")] == before
    for type in ("agents", "rules", "skills"):
        assert world.admin("content/get", type=type, space=TEAM, name="old")["version"] == 2
    cli("push", folder, "--space", "organization")
    assert world.admin("content/list", type="rules", space="organization")["items"]
