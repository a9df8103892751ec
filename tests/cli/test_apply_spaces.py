"""Git for many teams: globs, a space's own file, a plan-only key, `--diff` and drift."""

import pytest

from tests.support.files import REPOSITORY, skill, write
from tests.support.team import ANN, TEAM, review, role, with_maintainers

thorough = pytest.mark.thorough
OWN = "account: example\nagents: [{file: agents/*.md}]\n"
EXAMPLES = "Lead.\n\n## Examples\n\n" + "A long sample of an answer, with many words. " * 40


def names(ran, action=None):
    return sorted(c["name"] for c in ran.json["changes"] if action in (None, c["action"]))


@pytest.fixture
def repo(tmp_path):
    files = REPOSITORY | {"w.yaml": OWN, "agents/role.md": "Old.\n"}
    return write(tmp_path / "repo", files)


@pytest.fixture
def own(repo):
    return "apply", repo / "w.yaml", "--space", TEAM


@thorough
def test_a_maintainers_apply_proposes_once_and_the_accounts_file_leaves_it_be(
    world, cli, repo, own
):
    ann, bob = with_maintainers(world, cli)
    whole = (
        f"account: example\nteams: [engineering]\nagents: [{{file: agents/*.md, space: '{TEAM}'}}]"
    )
    write(repo, {"all.yaml": whole, "none.yaml": "account: example\nteams: [engineering]"})
    cli("apply", repo / "all.yaml")
    pruning = ("apply", repo / "none.yaml", "--prune", "--dry-run", "--json")
    assert f"{TEAM}/role" in names(cli(*pruning), "delete")
    review(world)
    write(repo, {"agents/role.md": "New.\n"})
    adopted, proposed = ann(*own, "--prune", "--json").json["changes"]
    assert (adopted["action"], role(world, "bob")) == ("adopt", "Old.")
    assert f"{TEAM}/role" not in names(cli(*pruning), "delete")
    again = bob(*own, "--json").json
    assert (again["changes"], again["waiting"][0]["proposal"]) == ([], proposed["proposal"])
    assert "left alone" in cli("apply", repo / "all.yaml").err
    assert role(world, "bob") == "Old."


@thorough
def test_a_space_prunes_only_its_own_and_the_accounts_file_can_reclaim(world, cli, repo, own):
    ann, _ = with_maintainers(world, cli)
    write(repo, {"agents/other.md": "Other."})
    ann(*own)
    (repo / "agents/other.md").unlink()
    assert names(ann(*own, "--prune", "--json")) == [f"{TEAM}/other"]
    assert f"pass --space with {TEAM}" in ann(*own[:2], code=1).err
    assert "pass --space" in ann(*own[:3], "team:marketing", code=1).err
    entry = f"{{name: role, space: '{TEAM}', identity: Ours.}}"
    write(
        repo,
        {"all.yaml": f"account: example\nagents: [{entry}]"},
    )
    cli("apply", repo / "all.yaml", "--reclaim")
    assert role(world, "bob") == "Ours."
    cli("apply", repo / "all.yaml", "--dry-run", "--exit-code")


@thorough
def test_globs_and_split(world, cli, repo):
    files = {"agents/README.md": "About.", "agents/deep/[id].md": EXAMPLES, "rules/a.md": "A."}
    text = f"""account: example
space: {TEAM}
agents:
  - {{file: "agents/**/*.md", split: true}}
  - {{file: agents/role.md, name: renamed}}
rules: [{{file: rules/**}}]
skills: [{{folder: "skills/**"}}]"""
    nested = skill("pdf", {"more/SKILL.md": "A file of it."})
    write(repo, files | nested | skill("doc") | {"skills/loose/a.md": "No skill.", "w.yaml": text})
    made = names(cli("apply", repo / "w.yaml", "--json"))
    assert made == [f"{TEAM}/{name}" for name in ("a", "doc", "id", "pdf", "renamed")]
    [component] = cli("agents", "show", "engineering/id", "--json").json["components"]
    assert component["load_when"]
    cli("apply", repo / "w.yaml", "--dry-run", "--exit-code")
    cli("lint", repo / "w.yaml")


@thorough
@pytest.mark.parametrize(
    ("text", "told"),
    [
        ("agents: [{file: none/*.md}]", "matches no file"),
        ("agents: [{file: agents/*.md, name: a}]", "agents[0].name: cannot go beside a glob"),
        ("agents: [{file: agents/*.md, split: yes}]", "agents[0].split: must be true or false"),
        ("agents: [{file: agents/a**.md}]", "stands alone"),
        ("agents: [{file: agents/*}, {name: role, identity: x}]", "role.md is also 'role'"),
        ("agents: [{file: agents/*}, {name: a}]", "w.yaml:2:28: agents[1].identity"),
        ("agents: [{file: agents/*, space: organization}]", f"in the file of {TEAM}"),
        ("connections: [{name: a, admin: true}]", "belongs in the account's file"),
        ("space: team:legal", "but --space is"),
    ],
)
def test_a_bad_file_of_a_space_is_refused(cli, repo, own, text, told):
    write(repo, {"w.yaml": f"account: example\n{text}"})
    assert told in cli(*own, code=1).err


@thorough
@pytest.mark.parametrize(
    "entry",
    [
        "agents: [{file: ../outside/private.md}]",
        "agents: [{file: OUTSIDE/private.md}]",
        "agents: [{file: ../outside/*.md}]",
        "agents: [{file: link.md}]",
        "agents: [{file: '*.md'}]",
        "rules: [{file: .git/notes.md}]",
        "skills: [{folder: linked/skills/private}]",
    ],
)
def test_a_spaces_file_reads_nothing_outside_its_repository(cli, repo, own, entry):
    outside = write(repo.parent / "outside", {"private.md": "Private."} | skill("private"))
    (repo / "link.md").symlink_to(outside / "private.md")
    (repo / "linked").symlink_to(outside)
    (repo / ".git/notes.md").write_text("Private.")
    write(repo, {"w.yaml": f"account: example\n{entry.replace('OUTSIDE', str(outside))}"})
    assert names(cli(*own[:2], "--dry-run", "--json"))  # the control: the account's file can
    ran = cli(*own, "--dry-run", "--diff", code=1)
    assert ("leaves the repository" in ran.err, ran.out) == (True, "")


@thorough
def test_a_plan_only_key_shows_the_text_and_changes_nothing(world, cli, repo, own):
    write(repo, skill("pdf", {"a.md": "One\n"}) | {"w.yaml": OWN + "skills: [{folder: skills/*}]"})
    cli(*own)
    key = cli("connections", "create", "ci", "--plan", TEAM, "--json").json["key"]
    write(repo, {"agents/role.md": "New.\n", "skills/pdf/a.md": "Two\n", "agents/b.md": "B."})
    out = cli(*own, "--dry-run", "--diff", "--exit-code", code=3, APISTASH_KEY=key).out
    assert all(each in out for each in ("-Old.\n+New.", "file a.md: content", "+Two", "+B."))
    assert "can only plan" in cli(*own, code=1, APISTASH_KEY=key).err
    assert f"--space with {TEAM}" in cli(*own[:2], "--dry-run", code=1, APISTASH_KEY=key).err
    assert "can only plan" in cli("members", "list", code=1, APISTASH_KEY=key).err
    write(repo, {"all.yaml": f"account: example\nconnections: [{{name: ci, plans: ['{TEAM}']}}]"})
    assert cli("apply", repo / "all.yaml", "--json").json["changes"][0]["action"] == "adopt"


@thorough
def test_a_hotfix_is_named_and_can_stop_an_apply(world, cli, repo, own):
    ann, _ = with_maintainers(world, cli)
    for text in ("One.", "Two."):
        write(repo, {"agents/role.md": text})
        assert "overwrites" not in cli(*own, "--fail-on-drift").out
    ann("agents", "rollback", "engineering/role")
    ran = cli(*own, "--fail-on-drift", code=1)
    assert f"{ANN} (key ann) rolled it back to version 1" in ran.out
    item = {"type": "agents", "space": TEAM, "name": "role"}
    world.admin("content/put", "ann", definition={"identity": "Fix."}, note="Outage", **item)
    ran = cli(*own, "--fail-on-drift", "--json", code=1)
    [edit] = ran.json["changes"][0]["overwrites"]
    assert (edit["user"], edit["note"], role(world, "bob")) == (ANN, "Outage", "Fix.")
    assert f"{ANN} (key ann) saved version 3" in cli(*own, "--overwrite").out
    assert role(world, "bob") == "Two."
