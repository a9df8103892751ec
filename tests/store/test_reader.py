"""What the functions that only read load, and what the layer's shared code knows of types."""

import ast
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import apistash
from apistash_cli.local import template

LAYER = Path(apistash.__file__).parent
FUNCTIONS = Path(__file__).parents[2] / "functions"
LOAD = """
import json, sys
import handler
from apistash.services import registry
registry.find("create_agent", ())  # as a list of the management tools does
print(json.dumps(list(sys.modules)))
"""
# Each is the code of one of these types, or a table with a row for each type.
OWN_MODULES = {
    "models/kinds.py",
    "analysis/lint.py",  # the fields of `bootstrap`'s answer
    "services/content/management/declarations.py",
    "services/content/management/lists.py",
    "models/plugin/layout.py",  # the folders of a plugin
    "services/content/models/items.py",  # the type that the operations skills/* take by default
    "services/session/joining.py",
    "services/session/rule_context.py",
    "services/session/skills.py",
    "services/session/models/bootstrap.py",
    "services/sync/check.py",  # what a caller that lists no types is sent
    "clients/configs.py",  # what each client's hook reports
    "services/sync/check_models.py",
    "services/sync/download.py",  # the route that is only for a Skill's files
    "services/usage/advice.py",  # what each client reports
    "transport/mcp/skill_methods.py",
}


@pytest.mark.thorough
@pytest.mark.parametrize(
    "function", ["mcp", "bootstrap", "agent_context", "delivery", "custom_tool", "manage"]
)
def test_only_a_function_that_writes_loads_the_writer(function):
    name = f"{function.title().replace('_', '')}Function"
    environment = os.environ | template.environment(name, {})
    command = [sys.executable, "-c", LOAD]
    loaded = json.loads(subprocess.check_output(command, env=environment, cwd=FUNCTIONS / function))
    assert "apistash.store.reader" in loaded
    assert ("apistash.store.transaction" in loaded) == (function == "manage")


@pytest.mark.thorough
@pytest.mark.parametrize("function", ["mcp", "delivery"])
def test_a_task_starts_without_the_code_of_other_calls(function):
    def loaded(more):
        environment = os.environ | template.environment(f"{function.title()}Function", {})
        command = [sys.executable, "-c", f"import sys, handler{more}; print(*sys.modules)"]
        printed = subprocess.check_output(command, env=environment, cwd=FUNCTIONS / function)
        return {name.removeprefix("apistash.") for name in printed.decode().split()}

    others = {"models.records.accounts", "models.records.proposal", "models.definitions.base"}
    others |= {"services.session.agent_context", "services.sync.download", "transport.schemas"}
    assert not loaded("") & others
    assert loaded(", apistash.transport.manage as m; m.document()") >= others


def test_no_shared_code_names_rules_or_skills():
    def names_one(path):
        nodes = ast.walk(ast.parse(path.read_text()))
        return any(isinstance(n, ast.Constant) and n.value in ("rules", "skills") for n in nodes)

    found = {path.relative_to(LAYER).as_posix() for path in LAYER.rglob("*.py") if names_one(path)}
    assert found <= OWN_MODULES
    assert "models/kinds.py" in found
