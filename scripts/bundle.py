"""Builds the layer or a function for Lambda: its source, its locked libraries and their bytecode.

Usage: bundle.py GROUP SOURCE TARGET [CARRIED...], run by Lambda's own version of Python. GROUP is a
dependency group of pyproject.toml, or `none`. CARRIED folders are handed out by the function and
never run by it, so they get no bytecode.
"""

import compileall
import gzip
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from py_compile import PycInvalidationMode
from typing import Any

# One bundle serves both processors. That leaves the choice to a stack parameter, which
# `sam build` knows nothing of.
MACHINES = ("aarch64", "x86_64")
# Python looks for a native module under this name first, and so finds its own processor's.
NATIVE_SUFFIX = ".cpython-313-{machine}-linux-gnu.so"
AWS_SERVICES = ("dynamodb", "lambda", "ssm")
UNUSED = (
    ".lock",
    "aws_lambda_powertools/event_handler",
    "aws_lambda_powertools/utilities/auth",
    "aws_lambda_powertools/utilities/circuit_breaker",
    "aws_lambda_powertools/utilities/data_classes",
    "aws_lambda_powertools/utilities/feature_flags",
    "aws_lambda_powertools/utilities/idempotency",
    "aws_lambda_powertools/utilities/kafka",
    "aws_lambda_powertools/utilities/parameters",
    "aws_lambda_powertools/utilities/parser",
    "bin",
    "boto3/data",
    "boto3/examples",
    "pydantic/v1",
    "tzdata/zoneinfo",
)


def bundle(group: str, source: Path, target: Path, *carried: Path) -> None:
    if group != "none":
        install(group, target)
    copy_source(source, target)
    for name in UNUSED:
        remove(target / name)
    if (data := target / "botocore" / "data").is_dir():
        trim_botocore(data)
    compile_all(target)
    for folder in carried:
        copy_source(folder, target / folder.name)


def copy_source(source: Path, target: Path) -> None:
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(source, target, ignore=ignore, dirs_exist_ok=True)


def install(group: str, target: Path) -> None:
    # A function's own copy of one of the layer's libraries would hide the layer's.
    layers = [] if group == "layer" else re.findall(rb"(?m)^([\w.-]+)==", locked_for("layer"))
    locked = locked_for(group, *(f"--no-emit-package={name.decode()}" for name in layers))
    for machine in MACHINES:
        platform = f"{machine}-manylinux_2_34"
        with tempfile.TemporaryDirectory() as folder:
            where = ("--target", folder, "--python", sys.executable, "--python-platform", platform)
            wheels = ("--only-binary", ":all:", "--no-deps")
            uv("pip", "install", *where, *wheels, "-r", "-", given=locked)
            merge(Path(folder), target, machine)


def merge(installed: Path, target: Path, machine: str) -> None:
    """Adds one processor's files to the bundle. Fails if one would replace a different file."""
    for path in filter(Path.is_file, installed.rglob("*")):
        name = path.relative_to(installed).as_posix()
        if name.endswith(".abi3.so"):  # the stable ABI has one name for every processor
            name = name.removesuffix(".abi3.so") + NATIVE_SUFFIX.format(machine=machine)
        there = target / name
        if there.exists() and ".dist-info/" not in name and there.read_bytes() != path.read_bytes():
            sys.exit(f"{name} differs between the processors' wheels, so one could not start.")
        there.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(path, there)


def locked_for(group: str, *options: str) -> bytes:
    return uv("export", "--frozen", "--only-group", group, *options)


def uv(*arguments: str, given: bytes = b"") -> bytes:
    command = ["uv", "--quiet", *arguments]
    return subprocess.run(command, input=given, stdout=subprocess.PIPE, check=True).stdout


def trim_botocore(data: Path) -> None:
    """A cold start parses these files whole, so each keeps only what a request needs."""
    for service in data.iterdir():
        if service.is_dir() and service.name not in AWS_SERVICES:
            remove(service)
    for path in list(data.rglob("*.json*")):
        if path.name.startswith("examples-"):
            remove(path)
            continue
        packed = path.suffix == ".gz"
        model = json.loads(gzip.decompress(path.read_bytes()) if packed else path.read_bytes())
        if path.name.startswith("endpoints."):
            for partition in model["partitions"]:
                services = partition["services"]
                partition["services"] = {n: services[n] for n in AWS_SERVICES if n in services}
        remove(path)
        text = json.dumps(undocumented(model), separators=(",", ":"))
        (path.with_suffix("") if packed else path).write_text(text)


def undocumented(node: Any) -> Any:
    if isinstance(node, dict):
        return {
            name: "" if name == "documentation" and isinstance(value, str) else undocumented(value)
            for name, value in node.items()
        }
    return [undocumented(each) for each in node] if isinstance(node, list) else node


def compile_all(target: Path) -> None:
    # Lambda's disk is read-only, and zipping changes the times that ordinary bytecode is tied to.
    mode = PycInvalidationMode.UNCHECKED_HASH
    if not compileall.compile_dir(target, stripdir=target, quiet=1, invalidation_mode=mode):
        sys.exit("Some files did not compile.")


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


if __name__ == "__main__":
    bundle(sys.argv[1], *map(Path, sys.argv[2:]))
