"""The built stack, deployed by SAM on ministack, an AWS emulator that enforces roles."""

import json
import os
import signal
import socket
import subprocess
import time
from contextlib import contextmanager

import boto3
import httpx

from apistash_cli.local import template
from apistash_cli.remote.api import Api
from tests.support.command import APISTASH
from tests.support.doors import Doors
from tests.support.sam import installed, sam

STACK = "apistash"
# Its functions run on its own Python, which must be the one that the layer was built for.
MINISTACK = (
    "--python",
    "3.13",
    "--with",
    "aws-sam-translator==1.115.0",
    "--from",
    "ministack==1.5.33",
)


@contextmanager
def ministack(folder):
    """Yields the emulator's port. Its log and its functions' files go in `folder`."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = {
        "AUTH": "true",
        "AWS_ENDPOINT_URL": f"http://localhost:{port}",
        "BIND_HOST": "127.0.0.1",
        "GATEWAY_PORT": str(port),
        "IOT_MTLS_ENABLED": "0",
        "SFTP_ENABLED": "0",
        "TMPDIR": str(folder),
    }
    with (folder / "ministack.log").open("w") as log:
        process = subprocess.Popen(
            [installed("ministack", *MINISTACK)],
            env=os.environ | settings,
            stdout=log,
            stderr=log,
            start_new_session=True,
        )
    try:
        while not _listening(port):
            assert process.poll() is None, (folder / "ministack.log").read_text()
            time.sleep(0.2)
        yield port
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


class Deployment(Doors):
    """AWS is at `endpoint`, and the stack's API at `url`."""

    def __init__(self, build, port, home):
        self.endpoint, self.url = f"http://localhost:{port}", f"http://127.0.0.1:{port}"
        self.http = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        self.dynamodb = self.client("dynamodb")
        self.keys = {}
        sam(
            *("deploy", "--template-file", build / "template.yaml", "--stack-name", STACK),
            *("--resolve-s3", "--capabilities", "CAPABILITY_IAM", "--no-confirm-changeset"),
            AWS_ENDPOINT_URL=self.endpoint,
            SAM_CLI_POLL_DELAY="0.5",
        )
        listed = self.client("cloudformation").describe_stack_resources(StackName=STACK)
        self.resources = {
            each["LogicalResourceId"]: each["PhysicalResourceId"]
            for each in listed["StackResources"]
        }
        self._local_tables = {
            template.table_name(name): self.resources[name]
            for name in template.resources("AWS::DynamoDB::Table")
        }
        self.tables = list(self._local_tables.values())
        self._add_routes()
        self._subscription = self._unsubscribe()
        self._set_stream(enabled=False)
        self.operator_key = self._init(home)

    def client(self, service):
        return boto3.client(service, endpoint_url=self.endpoint)

    def configuration(self, function):
        name = self.resources[function]
        return self.client("lambda").get_function(FunctionName=name)["Configuration"]

    def api(self, key=None):
        return Api(self.url, self.key(key))

    def reset(self, items=(), keys=()):
        """Leaves the operator key, and `items` of a local stack."""
        for table, item in self.items():
            if item["pk"]["S"] != "deployment" or item["sk"]["S"] != "operator":
                key = {"pk": item["pk"], "sk": item["sk"]}
                self.dynamodb.delete_item(TableName=table, Key=key)
        for table, item in items:
            self.dynamodb.put_item(TableName=self._local_tables[table], Item=item)
        self.keys = dict(keys)
        return self

    @contextmanager
    def counting_usage(self):
        """Turns on the template's log subscription, which is otherwise off.

        ministack runs the usage function once for every call, which overloads it in the races.
        """
        self.client("logs").put_subscription_filter(**self._subscription)
        try:
            yield self
        finally:
            self._unsubscribe()

    @contextmanager
    def sending_webhooks(self):
        """Turns on the audit table's stream, which is otherwise off for the same reason."""
        self._set_stream(enabled=True)
        try:
            yield self
        finally:
            self._set_stream(enabled=False)

    def _set_stream(self, enabled):
        mapping = self.resources["AuditStream"]
        self.client("lambda").update_event_source_mapping(UUID=mapping, Enabled=enabled)

    def _unsubscribe(self):
        logs, group = self.client("logs"), {"logGroupName": self.resources["FunctionLogs"]}
        [found] = logs.describe_subscription_filters(**group)["subscriptionFilters"]
        logs.delete_subscription_filter(filterName=found["filterName"], **group)
        return group | {k: found[k] for k in ("filterName", "filterPattern", "destinationArn")}

    def _add_routes(self):
        """ministack makes no routes from SAM's events, and serves at the root only by a domain."""
        gateway, api = self.client("apigatewayv2"), self.resources["Api"]
        for route in template.routes():
            integration = gateway.create_integration(
                ApiId=api,
                IntegrationType="AWS_PROXY",
                IntegrationUri=self.configuration(route.function)["FunctionArn"],
                PayloadFormatVersion="2.0",
            )
            target = f"integrations/{integration['IntegrationId']}"
            gateway.create_route(ApiId=api, RouteKey=route.key, Target=target)
        domains = self.client("apigateway")
        domains.create_domain_name(domainName="127.0.0.1")
        domains.create_base_path_mapping(domainName="127.0.0.1", restApiId=api, stage="$default")

    def _init(self, home):
        settings = {"AWS_ENDPOINT_URL": self.endpoint, "XDG_CONFIG_HOME": str(home)}
        command = [*APISTASH, "init", "--stack", STACK, "--url", self.url, "--json"]
        return json.loads(subprocess.check_output(command, env=os.environ | settings))["key"]
