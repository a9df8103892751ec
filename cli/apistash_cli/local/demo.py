"""The demo organization that a first start loads."""

from pathlib import Path

from apistash_cli.files.apply import Run
from apistash_cli.files.workspace.planner import plan
from apistash_cli.files.workspace.reader import read_workspace
from apistash_cli.local.stack import Stack
from apistash_cli.remote.api import Api

FILE = Path(__file__).with_name("demo.yaml")
SKILLS_FILE = FILE.with_name("demo-skills") / "skills.yaml"
ACCOUNT = "tidewater"
CONNECTION = "laptop"


def load(stack: Stack, operator_key: str, keys: dict[str, str]) -> None:
    """Stores what the demo's workspace files list. `keys` are its Connections' keys, by name.

    Unlike `apply`, it marks nothing as belonging to a file. The dashboard would otherwise send a
    newcomer to a git repository that they do not have.
    """
    api = Api("http://localhost", operator_key, transport=stack)
    run = Run(api, make_key=keys.__getitem__)
    for file in (FILE, SKILLS_FILE):
        planned = plan(api, read_workspace(file), prune=False)
        for change in planned.changes:
            change.request.fields.pop("managed", None)
        run.carry_out(planned)


def connection_names() -> list[str]:
    return [connection.name for connection in read_workspace(FILE).workspace.connections]
