"""`apistash check` on ministack, against a stack that was deployed with the default parameters."""

from contextlib import contextmanager

import pytest

from tests.support.command import Cli
from tests.support.ministack import STACK


@pytest.fixture
def check(empty_deployment, monkeypatch, capsys):
    login = {"APISTASH_URL": empty_deployment.url, "APISTASH_KEY": empty_deployment.operator_key}
    cli = Cli(monkeypatch, capsys)
    with empty_deployment.counting_usage():
        yield lambda *options, code=0: cli("check", "--json", *options, code=code, **login).json


@contextmanager
def changed(deployment, function, **settings):
    def update(values):
        name = deployment.resources[function]
        deployment.client("lambda").update_function_configuration(FunctionName=name, **values)

    before = deployment.configuration(function)
    update(settings)
    try:
        yield
    finally:
        update({name: before[name] for name in settings})


def test_the_default_stack_passes_and_is_left_as_it_was(empty_deployment, check):
    def stored():
        kept = [empty_deployment.resources[table] for table in ("AuditTable", "UsageTable")]
        secrets = empty_deployment.client("ssm").get_parameters_by_path(
            Path=f"/apistash/{STACK}", Recursive=True
        )
        return [pair for pair in empty_deployment.items() if pair[0] not in kept], secrets[
            "Parameters"
        ]

    before = stored()
    assert empty_deployment.configuration("AuthFunction")["Architectures"] == ["arm64"]
    assert [step for step in check()["steps"] if step["status"] != "passed"] == []
    assert stored() == before


def test_it_names_a_function_that_cannot_start_and_one_with_the_wrong_role(empty_deployment, check):
    """tests/cli/test_check.py breaks each in turn. These errors are the emulator's."""
    role = empty_deployment.configuration("BootstrapFunction")["Role"]
    with (
        changed(empty_deployment, "AuthFunction", Handler="missing.handler"),
        changed(empty_deployment, "CustomToolFunction", Role=role),
    ):
        steps = check(code=1)["steps"]
    causes = {step["function"]: step["cause"] for step in steps if step["status"] == "failed"}
    assert causes.keys() == {"auth", "custom_tool"}
    assert "could not start" in causes["auth"]
    assert "permission" in causes["custom_tool"]
