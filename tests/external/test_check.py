"""`apistash check` on ministack, against a stack that was deployed with the default parameters."""

import json
from pathlib import Path

import pytest

from apistash_cli.local import template
from tests.support.command import Cli
from tests.support.ministack import STACK


@pytest.fixture
def check(empty_deployment, monkeypatch, capsys):
    login = {"APISTASH_URL": empty_deployment.url, "APISTASH_KEY": empty_deployment.operator_key}
    cli = Cli(monkeypatch, capsys)
    with empty_deployment.counting_usage(), empty_deployment.sending_webhooks():
        yield lambda *options, code=0: cli("check", "--json", *options, code=code, **login).json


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


@pytest.mark.parametrize("function", template.functions())
def test_it_names_the_function_that_cannot_start(deployed, check, function):
    def set_handler(name):
        lambda_ = deployed.client("lambda")
        lambda_.update_function_configuration(
            FunctionName=deployed.resources[function], Handler=name
        )

    set_handler("missing.handler")
    try:
        report = check(
            "--wait", 15 if function in ("UsageFunction", "WebhooksFunction") else 120, code=1
        )
    finally:
        set_handler("handler.handler")
    assert report["failed"] == [Path(template.functions()[function]["CodeUri"]).name]


def test_it_names_the_function_whose_role_lacks_a_permission(deployed, check):
    role = deployed.configuration("CustomToolFunction")["Role"].rpartition("/")[2]
    iam, policy = deployed.client("iam"), {"RoleName": role, "PolicyName": "test"}
    deny = {"Effect": "Deny", "Action": "ssm:GetParameter", "Resource": "*"}
    iam.put_role_policy(
        **policy, PolicyDocument=json.dumps({"Version": "2012-10-17", "Statement": [deny]})
    )
    try:
        [failure] = [step for step in check(code=1)["steps"] if step["status"] == "failed"]
    finally:
        iam.delete_role_policy(**policy)
    assert (failure["function"], "permission" in failure["cause"]) == ("custom_tool", True)
