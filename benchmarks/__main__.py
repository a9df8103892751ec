"""Prints each of the server's measures beside its target, and exits 1 unless all are met."""

import argparse
import sys
from pathlib import Path

from benchmarks import plot, table
from benchmarks.building import ROOT
from benchmarks.measures import Measures

PAGE, IMAGE = ROOT / "docs" / "performance.md", ROOT / "docs" / "images" / "performance.svg"


def times_table(measures: Measures) -> str:
    rows = (
        f"| {who} | {cold:,.0f} | {warm:.2f} |\n" for who, (cold, warm) in measures.times.items()
    )
    return "| CPU milliseconds | Cold | Warm |\n|---|---:|---:|\n" + "".join(rows)


def costs_table(measures: Measures) -> str:
    mcp, hook = measures.costs.values()
    rows = (f"| {part} | ${mcp[part]:.2f} | ${hook[part]:.2f} |\n" for part in mcp)
    return "| A million starts | By MCP | By hook |\n|---|---:|---:|\n" + "".join(rows)


parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--plot", type=Path, metavar="FILE", help="also draw the times, as SVG")
mode = parser.add_mutually_exclusive_group()
mode.add_argument("--write", action="store_true", help="put the figures into docs/performance.md")
mode.add_argument("--smoke", action="store_true", help="run small, and judge nothing")
options = parser.parse_args()

print("Building the layer and its peers. The whole run takes some minutes.\n", file=sys.stderr)
measures = Measures(smoke=options.smoke)
rows = table.show(measures.rows())
print(f"\n{times_table(measures)}\n{costs_table(measures)}", end="")
if options.write:
    table.write(PAGE, rows)
    table.replace_table(PAGE, "apistash", times_table(measures))
    table.replace_table(PAGE, "API Gateway", costs_table(measures))
if image := options.plot or (options.write and IMAGE):
    image.write_text(plot.as_svg(measures.times))
sys.exit(not (options.smoke or table.all_met(rows)))
