"""What `sam build` ships, on each processor that the template offers."""

import io
import struct
from collections import defaultdict
from zipfile import ZipFile

import httpx
import pytest

from apistash_cli.local import template
from apistash_cli.local.subscription import batch_of, log_event
from apistash_installer.wheel import NAME
from tests.support.bundles import ARCHITECTURES, Bundles
from tests.support.command import Cli
from tests.support.world import World

OFFERED = template.load()["Parameters"]["Architecture"]["AllowedValues"]


def processor_of(path):
    """None for a file that is no native code."""
    with path.open("rb") as file:
        header = file.read(20)
    return struct.unpack("<H", header[18:])[0] if header.startswith(b"\x7fELF") else None


@pytest.mark.parametrize("architecture", OFFERED)
def test_each_native_module_has_a_file_for_the_processor(build, architecture):
    machine, number = ARCHITECTURES[architecture]
    modules = defaultdict(dict)
    for path in build.rglob("*"):
        if path.is_file() and (processor := processor_of(path)):
            name, dot, suffix = path.name.partition(".")
            modules[str(path.relative_to(build).with_name(name))][dot + suffix] = processor
    assert {name.partition("/")[0] for name in modules} >= {"SharedLayer", "AuthFunction"}
    # Python takes the first of these that exists.
    suffixes = (f".cpython-313-{machine}-linux-gnu.so", ".abi3.so", ".so")
    loaded = {
        name: next((files[suffix] for suffix in suffixes if suffix in files), None)
        for name, files in modules.items()
    }
    assert {name: found for name, found in loaded.items() if found != number} == {}


@pytest.mark.parametrize("architecture", OFFERED)
def test_each_function_starts_from_its_bundle_alone_and_passes_the_check(
    build, empty_deployment, architecture, tmp_path, monkeypatch, capsys
):
    def invoke(function, event):
        answer = bundles.invoke(function, event)
        if function == "BootstrapFunction":  # as the log subscription would
            lines = bundles.log_of(function).splitlines()
            bundles.invoke("UsageFunction", batch_of(map(log_event, lines)))
        if event["rawPath"].endswith("webhooks/test"):  # as the audit table's stream would
            log = empty_deployment.resources["AuditTable"]
            new = [item for table, item in empty_deployment.items() if table == log]
            records = [{"dynamodb": {"NewImage": item}} for item in new]
            bundles.invoke("WebhooksFunction", {"Records": records})
        return answer

    with Bundles(build, architecture, empty_deployment, tmp_path) as bundles:
        for function in template.functions():
            started = bundles.invoke(function, "import everything")
            assert started == {"machine": ARCHITECTURES[architecture][0]}
        with World().served(invoke) as url:
            login = {"APISTASH_URL": url, "APISTASH_KEY": empty_deployment.operator_key}
            report = Cli(monkeypatch, capsys)("check", "--json", **login).json
            wheel = httpx.get(f"{url}/install/{NAME}", trust_env=False, timeout=60).content
    assert {step["status"] for step in report["steps"]} == {"passed"}
    with ZipFile(io.BytesIO(wheel)) as shipped:
        assert {"apistash/__init__.py", "apistash_cli/entry.py"} <= set(shipped.namelist())
