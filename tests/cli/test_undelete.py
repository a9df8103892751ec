"""`delete`, `deleted` and `undelete`, and deleted items in a backup."""

import pytest

from tests.support.skills import put_skill
from tests.support.team import review, with_maintainers
from tests.support.world import World

NAME = "engineering/code-reviewer"


def test_an_agent_is_deleted_listed_and_brought_back(world, cli):
    role = world.bootstrap("assigned")["agent"]
    assert "apistash agents undelete" in cli("agents", "delete", NAME, "--yes").out
    assert "team:engineering/code-reviewer" in cli("agents", "deleted").out
    back = cli("agents", "undelete", NAME)
    assert ("is back" in back.out, "apply --prune" in back.err) == (True, True)
    assert world.bootstrap("assigned")["agent"] == role


@pytest.mark.thorough
def test_purge_takes_the_live_item_or_else_a_deleted_one_or_the_one_with_an_id(world, cli):
    def kept():
        return [each["description"] for each in cli("agents", "deleted", "--json").json]

    for description in "123":
        world.put("a", description=description)
        world.admin("content/delete", type="agents", name="a")
    world.put("a")
    first = cli("agents", "deleted", "--json").json[-1]["id"]
    assert "cannot be undone" in cli("agents", "delete", "a", "--purge", code=1).err
    cli("agents", "delete", "a", "--purge", "--id", first, "--yes")
    assert (kept(), "a" in world.catalog("assigned")) == (["3", "2"], True)
    cli("agents", "delete", "a", "--purge", "--yes")
    assert (kept(), "a" in world.catalog("assigned")) == (["3", "2"], False)
    cli("agents", "delete", "a", "--purge", "--yes")
    assert kept() == ["2"]


@pytest.mark.thorough
def test_under_review_it_says_that_it_only_proposed(world, cli):
    ann, bob = with_maintainers(world, cli)
    review(world)
    assert "Proposed to delete" in ann("agents", "delete", NAME, "--yes").out
    [id] = [each["id"] for each in bob("proposals", "list", "--json").json]
    assert "deletes it" in bob("proposals", "show", id).out
    bob("proposals", "approve", id)
    published = bob("proposals", "publish", id)
    assert ("is deleted" in published.out, "lose their" in published.err) == (True, True)
    ann("agents", "undelete", NAME)
    assert "Deleted" in cli("agents", "delete", NAME, "--yes", "--bypass", "Obsolete.").out


@pytest.mark.thorough
def test_a_backup_holds_deleted_items_once_and_they_come_back_after_a_restore(world, cli, tmp_path):
    put_skill(world, "pdf", {"run.sh": b"echo 1"})
    world.admin("content/delete", type="skills", name="pdf")
    world.admin("content/delete", type="agents", name="draft")
    world.admin("teams/delete", name="engineering", with_content=True)

    def undelete_once_the_deleted_are_read(sent, _):
        if "#pointers" in str(sent.request) and not undeleted:
            undeleted.append(True)
            world.admin("content/undelete", type="agents", name="draft")

    undeleted = []
    with world.wire.hooked(undelete_once_the_deleted_are_read):
        cli("backup", file := tmp_path / "backup")
    with (target := World()).served() as url:
        cli("restore", file, APISTASH_URL=url, APISTASH_KEY=target.operator_key)
    for operation in ("content/deleted", "accounts/get"):
        assert target.admin(operation) == world.admin(operation)
    target.admin("teams/put", name="engineering")
    target.admin("content/undelete", type="agents", space="team:engineering", name="code-reviewer")
    target.admin("content/undelete", type="skills", name="pdf")
    read = target.admin("skills/read", name="pdf", paths=["run.sh"])
    assert read["files"] == [{"path": "run.sh", "content": "ZWNobyAx"}]
