"""The permissions that SAM's own translator gives the gateway, which ministack does not enforce."""

import json
import re
import subprocess
from fnmatch import fnmatchcase

import pytest

from apistash_cli.local import template

TRANSLATE = """
import json, sys
from samtranslator.translator.transform import transform
from samtranslator.yaml_helper import yaml_parse

stack = yaml_parse(sys.stdin.read())
for each in stack["Resources"].values():
    for uploaded in each["Properties"].keys() & {"CodeUri", "ContentUri"}:
        each["Properties"][uploaded] = "s3://bucket/key"
print(json.dumps(transform(stack, {}, None)))
"""


@pytest.mark.installs
def test_the_gateway_may_invoke_each_routes_function():
    translator = ("--no-project", "--with", "aws-sam-translator==1.115.0")
    translated = subprocess.check_output(
        ["uv", "run", "--quiet", *translator, "python", "-c", TRANSLATE],
        input=(template.ROOT / "template.yaml").read_bytes(),
    )
    allowed = [
        (given["FunctionName"]["Ref"], given["SourceArn"]["Fn::Sub"][0].partition("Stage__}")[2])
        for each in json.loads(translated)["Resources"].values()
        if (given := each["Properties"]).get("Principal") == "apigateway.amazonaws.com"
    ]

    def is_allowed(route):
        request = f"/{route.method}" + re.sub(r"\{.*?\}", "any", route.path)
        return any(name == route.function and fnmatchcase(request, arn) for name, arn in allowed)

    assert [route.key for route in template.routes() if not is_allowed(route)] == []
