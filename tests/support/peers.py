"""The programs that tests/external/package.json installs, each run with a throwaway home."""

import os
import subprocess
from pathlib import Path

NODE_MODULES = Path(__file__).parents[1] / "external" / "node_modules"

QUIET = {
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_ERROR_REPORTING": "1",
    "DISABLE_TELEMETRY": "1",
    "COPILOT_AUTO_UPDATE": "false",
    "COPILOT_OFFLINE": "true",
    "GEMINI_TELEMETRY_ENABLED": "false",
    "NO_UPDATE_NOTIFIER": "1",
    "OPENCODE_DISABLE_AUTOUPDATE": "1",
    "OPENCODE_DISABLE_MODELS_FETCH": "1",
    "npm_config_offline": "true",  # OpenCode installs a package for the authors of plugins
}


def run_peer(program, *arguments, home, cwd=None, timeout=180, within=(), **environment):
    """Only PATH is inherited, so no credential or setting of the user's reaches the program."""
    programs = NODE_MODULES / ".bin"
    assert (programs / program).exists(), "run `npm ci` in tests/external"
    path = f"{programs}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        [*within, programs / program, *map(str, arguments)],
        env={"PATH": path, "HOME": str(home), **QUIET, **environment},
        cwd=cwd or home,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
