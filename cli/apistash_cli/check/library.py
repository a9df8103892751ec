"""The step that offers an item in the library, and finds it from outside its team."""

from apistash.operations import ops
from apistash_cli.check.probe import Probe, require

TEAM, TEXT = "lenders", "Moor the ferry before unloading."


def find_and_fetch(probe: Probe) -> None:
    probe.admin(ops.teams.put(name=TEAM))
    rule = ops.content.put(type="rules", name="quay", definition={"instructions": TEXT})
    probe.admin(rule.but(space=f"team:{TEAM}", optional=True, library=True))
    found = [each["id"] for each in probe.tool("search", {"query": "mooring"}).get("results", ())]
    require(found == [f"rules:{TEAM}/quay"], f"The search gave {found}.")
    require(
        probe.tool("fetch", {"id": found[0]}).get("text") == TEXT, "The Rule came back changed."
    )
