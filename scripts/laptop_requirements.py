"""Writes the versions and hashes of the dependencies that the server's installer puts on laptops.

Run it after a change to uv.lock. They are those of the group `laptop` in pyproject.toml.
"""

import subprocess
from pathlib import Path

ROOT = Path(__file__).parents[1]
FILE = ROOT / "functions" / "installer" / "apistash_installer" / "requirements.txt"


def text() -> str:
    plain = ("--no-annotate", "--no-header")
    command = ["uv", "--quiet", "export", "--frozen", "--only-group", "laptop", *plain]
    pins = subprocess.check_output(command, cwd=ROOT, text=True)
    return f"# Made by `uv run scripts/laptop_requirements.py`.\n{pins}"


if __name__ == "__main__":
    FILE.write_text(text())
