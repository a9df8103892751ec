"""Where the command starts. The hook is picked out here, before the slow imports of the rest."""

import gc
import os
import sys


def main() -> None:
    try:
        _start()
    except ImportError as error:
        if os.environ.get("APISTASH_DEBUG"):
            raise
        from apistash_cli.laptop.update import how_to_repair

        sys.exit(f"error: {how_to_repair(error)}")


def _start() -> None:
    if sys.argv[1:2] != ["hook"]:
        # httpx loads a command line of its own, with click and pygments, unless it cannot.
        sys.modules["httpx._main"] = None  # type: ignore[assignment]
        # Imports make many objects and no garbage, so collecting at the usual pace is wasted.
        gc.set_threshold(100_000)
        from apistash_cli.commands import run

        try:
            run.main()
        finally:
            gc.freeze()  # or the exit would walk every object once more
    elif sys.argv[3:4] == ["--serve"]:
        from apistash_cli.laptop.connect import launcher

        launcher.main(sys.argv[2:])
    elif "--part" in sys.argv:
        from apistash_cli.laptop.hook import relay

        relay.print_part(sys.argv[2:])
    elif "--headers" in sys.argv:
        from apistash_cli.laptop.connect import headers

        headers.main(sys.argv[2:])
    elif "--mcp" in sys.argv:
        from apistash_cli.laptop.connect import mcp_relay

        mcp_relay.main(sys.argv[2:])
    else:
        gc.set_threshold(100_000)
        from apistash_cli.laptop.hook import main as hook

        hook.main(sys.argv[2:])
        gc.freeze()
