"""Stands in for Lambda's runtime: reads an event from each line, and writes the function's answer.

Usage: python -I -S lambda_runtime.py BUNDLE LAYER. Those two and the standard library are all that
can be imported. The function's log goes to standard error.
"""

import importlib
import json
import os
import platform
import sys
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path
from types import SimpleNamespace


def import_everything(bundle, layer):
    """Imports what a request might load only later: our modules, and each native one."""
    own = [path for path in bundle.glob("apistash_*/**/*.py") if "apistash_cli" not in path.parts]
    found = [(bundle, path) for path in own]
    for root in (bundle, layer):
        for path in root.rglob("*.so"):
            if "." + path.name.partition(".")[2] in EXTENSION_SUFFIXES:
                found.append((root, path))
    for root, path in found:
        name = ".".join((*path.relative_to(root).parent.parts, path.name.partition(".")[0]))
        importlib.import_module(name.removesuffix(".__init__"))
    return {"machine": platform.machine()}


def main(bundle, layer):
    sys.path[:0] = [str(bundle), str(layer)]
    answers, sys.stdout = sys.stdout, sys.stderr
    handler = importlib.import_module("handler").handler
    for event in map(json.loads, sys.stdin):
        if event == "import everything":
            answer = import_everything(bundle, layer)
        else:
            name = os.environ["AWS_LAMBDA_FUNCTION_NAME"]
            answer = handler(event, SimpleNamespace(aws_request_id="test", function_name=name))
        print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
