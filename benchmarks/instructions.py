"""Counts the instructions that a command runs, with valgrind. The machine's load cannot move it.

It leaves out the kernel's work, such as opening files. Set PYTHONHASHSEED for a count that repeats.
"""

import re
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path


def counted(run: Callable[[Sequence[str]], object]) -> int:
    """Calls `run` with the words to put before its command. Child processes are counted too."""
    with tempfile.TemporaryDirectory() as folder:
        tool = ("--tool=cachegrind", "--cache-sim=no", "--trace-children=yes")
        files = (f"--cachegrind-out-file={folder}/counts.%p", f"--log-file={folder}/log.%p")
        run(["valgrind", *tool, *files])
        reports = [path.read_text() for path in Path(folder).glob("counts.*")]
    totals = [int(total) for text in reports for total in re.findall(r"(?m)^summary: (\d+)", text)]
    if not totals:
        raise SystemExit("valgrind counted nothing.")
    return sum(totals)
