"""The install scripts and the wheel, as the server hands them out."""

import ast
import io
import pkgutil
import subprocess
import sys
import zipfile
from importlib.metadata import packages_distributions
from pathlib import Path

import pytest

import apistash_cli
from apistash import __version__
from apistash.models.tool_names import TOOL_NAMES, WRITING_TOOLS
from apistash.services.registry import every_tool
from apistash_installer.door import REQUIREMENTS
from apistash_installer.wheel import NAME
from scripts import laptop_requirements
from tests.support.signing_in import Browser

PINNED = {line.partition("==")[0] for line in REQUIREMENTS.read_text().splitlines() if "==" in line}
# What only `serve`, `invoke` and `init` load.
NOT_ON_A_LAPTOP = ("apistash_cli.local", "apistash_cli.remote.deployment")


@pytest.mark.parametrize("script", ["install.sh", "install.ps1"])
def test_a_script_names_its_server_and_tells_nothing_of_accounts(world, script):
    def fetch(path):
        answer = world.http.get(path, headers={"host": "api.example.com"})
        assert answer.headers["x-apistash-version"] == __version__
        return answer.text

    with world.wire.recording() as sent:
        known, unknown, bare = (fetch(f"{at}/{script}") for at in ("/o/example", "/o/nobody", ""))
    assert all(f"'{text}'" in known for text in ("https://api.example.com", "/o/example", NAME))
    assert known == unknown.replace("/o/nobody", "/o/example")
    assert bare == known.replace("/o/example", "")
    assert sent == []


@pytest.mark.parametrize(
    ("path", "host", "status"),
    [
        ("/o/a';id;'/install.sh", "localhost", 404),
        ("/o/a%0Aid/install.ps1", "localhost", 404),
        ("/install.sh", "a';id;'", 400),
        ("/install.ps1", "$(id)", 400),
        ("/install/apistash-0.0.1-py3-none-any.whl", "localhost", 404),
    ],
)
def test_nothing_odd_gets_into_a_script(empty, path, host, status):
    assert empty.http.get(path, headers={"host": host}).status_code == status


def test_the_accounts_page_shows_the_line_for_each_system(world):
    browser = Browser.invited(world)
    page = browser.home().text
    assert f"<pre>curl -fsSL {browser.issuer}/install.sh | sh</pre>" in page
    assert f"<pre>irm {browser.issuer}/install.ps1 | iex</pre>" in page


@pytest.mark.thorough
def test_the_wheel_holds_this_servers_source_and_leaves_dependencies_to_the_hashed_list(empty):
    wheel = zipfile.ZipFile(io.BytesIO(empty.http.get(f"/install/{NAME}").content))
    entry = Path(apistash_cli.__file__).with_name("entry.py")
    assert wheel.read("apistash_cli/entry.py") == entry.read_bytes()
    assert not [name for name in wheel.namelist() if name.endswith(".pyc")]
    metadata = wheel.read(f"apistash-{__version__}.dist-info/METADATA").decode()
    assert ("Requires-Python" in metadata, "Requires-Dist" in metadata) == (True, False)


def test_the_served_pins_and_hashes_are_those_of_the_lock_file(empty):
    served = empty.http.get("/install/requirements.txt").text
    assert served == laptop_requirements.text(), "run the script that made it"
    assert served.count("--hash=sha256:") >= len(PINNED)


def test_the_command_knows_the_name_of_each_tool():
    assert {tool.name for tool in every_tool()} == TOOL_NAMES
    assert {tool.name for tool in every_tool() if tool.writes} == WRITING_TOOLS


@pytest.mark.thorough
def test_the_command_imports_only_what_a_laptop_has():
    def left_out(names):
        found = {d.lower().replace("_", "-") for name in names for d in owners.get(name, ())}
        return found - PINNED - {"apistash"}

    owners, named = packages_distributions(), set()
    found = pkgutil.walk_packages(apistash_cli.__path__, "apistash_cli.")
    modules = [m for m in found if not m.name.startswith((*NOT_ON_A_LAPTOP, "apistash_cli.__"))]
    for module in modules:  # this finds imports inside functions
        for node in ast.walk(
            ast.parse(Path(module.module_finder.find_spec(module.name).origin).read_bytes())
        ):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if hasattr(node, "module") else [n.name for n in node.names]
                named.update(name.partition(".")[0] for name in names)
    assert left_out(named) == set()

    def imports(*names):  # and this finds what comes by way of the shared layer
        hidden = [name for name in owners if left_out([name])]
        script = (
            f"import sys; sys.modules.update(dict.fromkeys({hidden})); import {','.join(names)}"
        )
        return subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stderr

    assert imports(*(module.name for module in modules)) == ""
    assert "boto3" in imports("apistash_cli.remote.deployment")
