"""Runs the functions that `sam build` made, each in a process of the chosen architecture."""

import json
import os
import platform
import shutil
import subprocess
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from apistash_cli.local import template

# Lambda's name for each, with Linux's and with the number in an ELF file's header.
ARCHITECTURES = {"arm64": ("aarch64", 183), "x86_64": ("x86_64", 62)}
RUNTIME = Path(__file__).with_name("lambda_runtime.py")


def python_for(architecture):
    """The command that runs Python 3.13 on that processor. .ci/run installs the foreign one."""
    machine = ARCHITECTURES[architecture][0]
    if platform.system() == "Linux" and platform.machine() == machine:
        return ["python3.13"]
    prefix, qemu = os.environ.get("FOREIGN_PYTHON"), shutil.which(f"qemu-{machine}")
    if not (prefix and qemu):
        pytest.skip(f"It needs qemu-{machine}, and FOREIGN_PYTHON set as .ci/run sets it.")
    return [qemu, "-L", f"{prefix}/{machine}-conda-linux-gnu/sysroot", f"{prefix}/bin/python3.13"]


class Bundles(ExitStack):
    """The functions use the tables of `deployment`, and log to files in `folder`."""

    def __init__(self, build, architecture, deployment, folder):
        super().__init__()
        self._folder, self._running = folder, {}
        python, layer = python_for(architecture), build / "SharedLayer" / "python"
        aws = {name: value for name, value in os.environ.items() if name.startswith("AWS_")}
        aws |= {"AWS_ENDPOINT_URL": deployment.endpoint, "PATH": os.environ["PATH"]}
        for name in template.functions():
            aws["AWS_LAMBDA_FUNCTION_NAME"] = deployment.resources[name]
            with (folder / name).open("w") as log:
                process = subprocess.Popen(
                    [*python, "-I", "-S", "-B", RUNTIME, build / name, layer],
                    env=deployment.configuration(name)["Environment"]["Variables"] | aws,
                    cwd=build / name,
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=log,
                    text=True,
                )
            self._running[name] = (self.enter_context(process), threading.Lock())
            self.callback(process.kill)

    def invoke(self, function, event):
        process, lock = self._running[function]
        with lock:
            answer = None
            if process.poll() is None:
                print(json.dumps(event), file=process.stdin, flush=True)
                answer = process.stdout.readline()
        assert answer, f"{function} crashed:\n{self.log_of(function)[-2000:]}"
        return json.loads(answer)

    def log_of(self, function):
        return (self._folder / function).read_text()
