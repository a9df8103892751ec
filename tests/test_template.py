"""What the template promises and no emulator shows: alarms, the schedule, and what is retained."""

import json
import re
from fnmatch import fnmatchcase

import pytest

from apistash.services.webhooks import sender
from apistash.services.webhooks.settings import SECRET_ID_PREFIX
from apistash.transport.webhooks import REQUEST_SECONDS
from apistash_cli.local import template


def counted_by(**context):
    """The metric filters that match the access log's line for a request with these variables."""
    settings = template.resources("AWS::Serverless::HttpApi")["Api"]["AccessLogSettings"]
    line = json.loads(
        re.sub(r"\$context\.(?:\w+\.)*(\w+)", lambda m: context.get(m[1], "-"), settings["Format"])
    )

    def matches(pattern):
        def term(m):
            return str((line[m[1]] == m[3]) == (m[2] == "="))

        terms = re.sub(r'\$\.(\w+) (!?=) "(\w+)"', term, pattern.strip("{} "))
        return eval(terms.replace("||", "or").replace("&&", "and"))

    return [
        name
        for name, each in template.resources("AWS::Logs::MetricFilter").items()
        if each["LogGroupName"] == {"Ref": "AccessLogs"} and matches(each["FilterPattern"])
    ]


@pytest.mark.parametrize(
    ("status", "from_lambda", "counted"),
    [
        pytest.param("503", "-", ["FailedRequests"], id="the gateway's timeout"),
        pytest.param("500", "200", ["FailedRequests"], id="a crash"),
        pytest.param("503", "429", ["ThrottledRequests"], id="Lambda's throttle"),
        pytest.param("429", "-", ["ThrottledRequests"], id="the gateway's throttle"),
        pytest.param("429", "200", [], id="a Connection past its own limit"),
        pytest.param("502", "200", [], id="a Custom Tool's far end"),
        pytest.param("200", "200", [], id="success"),
    ],
)
def test_a_request_counts_for_the_alarm_that_names_its_cause(status, from_lambda, counted):
    assert counted_by(status=status, integrationStatus=from_lambda) == counted


def test_tables_outlive_the_stack_but_not_a_failed_first_deployment():
    tables = [template.load()["Resources"][n] for n in template.resources("AWS::DynamoDB::Table")]
    assert {(each["DeletionPolicy"], each["UpdateReplacePolicy"]) for each in tables} == {
        ("RetainExceptOnCreate", "Retain")
    }


def test_a_sweep_is_scheduled_and_a_failed_one_is_not_sent_again():
    manage = template.functions()["ManageFunction"]
    [rule] = [e["Properties"] for e in manage["Events"].values() if e["Type"] == "Schedule"]
    assert (rule["Schedule"], json.loads(rule["Input"])) == ("rate(15 minutes)", {"sweep": True})
    for queue in (rule["RetryPolicy"], manage["EventInvokeConfig"]):
        assert queue["MaximumRetryAttempts"] == 0
        assert queue["MaximumEventAgeInSeconds"] < 15 * 60


def test_the_access_log_is_where_a_full_resource_policy_still_admits_it():
    destination = template.resources("AWS::Serverless::HttpApi")["Api"]["AccessLogSettings"]
    group = template.load()["Resources"][destination["DestinationArn"]["GetAtt"].split(".")[0]]
    name = group["Properties"]["LogGroupName"]["Sub"]
    assert name.startswith("/aws/vendedlogs/")
    assert "${AWS::StackName}" in name


def test_each_log_group_is_named_by_an_output():
    for group in template.resources("AWS::Logs::LogGroup"):
        assert template.load()["Outputs"][group]["Value"] == {"Ref": group}


def test_the_docs_price_the_alarms_and_dashboards_that_the_stack_has():
    page = (template.ROOT / "docs" / "deployment.md").read_text()
    for kind, cents in (("Alarm", 10), ("Dashboard", 300)):
        count = len(template.resources(f"AWS::CloudWatch::{kind}"))
        assert re.search(rf"(?i)\| {count} {kind}.*\| \${count * cents / 100:.2f} \|", page)


def test_the_webhooks_function_outlasts_a_turn_of_sending_and_not_its_hold():
    timeout = template.functions()["WebhooksFunction"]["Timeout"]
    assert sender.SENDING_SECONDS + REQUEST_SECONDS < timeout < sender.HOLD.total_seconds()


def test_only_the_webhooks_function_may_read_their_addresses():
    def may_read(function, id):
        effects = {
            statement["Effect"]
            for policy in function.get("Policies", ())
            for statement in policy.get("Statement", ())
            if statement["Action"] == "ssm:GetParameter"
            and fnmatchcase(f"/account/{id}", statement["Resource"]["Sub"].rpartition("}")[2])
        }
        return effects == {"Allow"}

    def readers(id):
        return [name for name, each in template.functions().items() if may_read(each, id)]

    assert readers(f"{SECRET_ID_PREFIX}1") == ["WebhooksFunction"]
    assert readers("1") == ["CustomToolFunction"]
