"""What `explain` and "View as" say of an item that must be asked for."""

from tests.support.library import MARKETING, lend, share
from tests.support.team import TEAM
from tests.support.visitor import Visitor


def verdicts(world, connection="assigned", type="rules"):
    found = world.admin("connections/explain", connection=connection, type=type)
    return {each["name"]: each for each in found["items"] if each["space"] != "organization"}


def test_an_optional_item_and_another_teams_are_neither_hidden_nor_simply_served(world, cli):
    lend(world, "rules", "tone", instructions="Be brief.")
    lend(world, "rules", "gradle", TEAM, instructions="Build with gradle.")
    world.put("usual", TEAM, "rules", instructions="Test it.")
    world.admin("library/use", "assigned", add=["marketing/*"])
    said = cli("explain", "assigned", "--type", "rules").out
    asked, _, hidden = " ".join(said.split()).partition("asked for")[2].partition("Hidden from it")
    assert "visible as engineering/gradle. It is optional, so bootstrap leaves it out" in asked
    assert "visible as marketing/tone. It is another team's and in the library" in asked
    assert ("usual" in asked, "Nothing." in hidden) == (False, True)
    found = verdicts(world)
    assert found["tone"]["when_asked"].endswith("own list does.")
    assert found["gradle"]["when_asked"].endswith("own list does not.")
    share(world, "rules", "tone", library=False)
    assert "not bound to the team marketing" in verdicts(world)["tone"]["reasons"][0]


def test_a_member_is_shown_what_is_lent_and_nothing_else_of_that_team(world):
    lend(world, "rules", "tone", instructions="Be brief.")
    world.put("hushed-plan", MARKETING, "rules", instructions="Hush.")
    world.connect("dev", user="dev@example.com", teams=["engineering"], member_rights=True)
    assert "hushed-plan" in verdicts(world, connection="dev")
    shown = Visitor(world, "dev").read("view-as?connection=dev&type=rules")
    assert "It calls this marketing/tone" in shown
    assert "When asked for" in shown
    assert "hushed-plan" not in shown


def test_an_assigned_role_needs_no_asking(world):
    share(world, "agents", "code-reviewer", TEAM, optional=True)
    world.connect("other", teams=["engineering"])
    assert "when_asked" in verdicts(world, connection="other", type="agents")["code-reviewer"]
    assert "when_asked" not in verdicts(world, type="agents")["code-reviewer"]
