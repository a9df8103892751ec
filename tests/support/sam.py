"""The SAM command, installed by uv on first use."""

import json
import os
import subprocess
import tempfile
import time
from functools import cache
from pathlib import Path

from tests.support.loopback import package_index

ROOT = Path(__file__).parents[2]


@cache
def installed(program, *options):
    """Has uv install a tool. Returns its program's path, which then runs with no index."""
    where = f"import shutil; print(shutil.which({program!r}))"
    with package_index():
        command = ["uv", "tool", "run", "--quiet", *options, "python", "-c", where]
        return subprocess.check_output(command, text=True).strip()


def sam(*arguments, **environment):
    with tempfile.TemporaryDirectory() as settings:
        # Or it would look for a newer release of itself.
        Path(settings, "metadata.json").write_text(json.dumps({"lastVersionCheck": time.time()}))
        quiet = {"__SAM_CLI_APP_DIR": settings, "SAM_CLI_TELEMETRY": "0"}
        ran = subprocess.run(
            [installed("sam", "--from", "aws-sam-cli==1.170.0"), *map(str, arguments)],
            cwd=ROOT,
            env=os.environ | quiet | environment,
            capture_output=True,
            text=True,
        )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    return ran.stdout
