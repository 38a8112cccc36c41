"""Measures syncd beside its peers, in one run on this machine. Figures are medians."""
import argparse
import contextlib
import importlib
import os
import pkgutil
import sys
import tempfile
import traceback
from pathlib import Path

import bench.rows
from bench.harness import ROWS, Bench, Skip
from bench.report import heading, line


def parse_arguments():
    listing = "\n".join(f"  {name:16}{'(wide) ' if row.wide else ''}{row.measure.__doc__}"
                        for name, row in ROWS.items())
    parser = argparse.ArgumentParser(
        prog="make bench ARGS=", description=__doc__, epilog=f"rows:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW",
                        help="a row, 'wide' or 'all'; by default, the rows that are not wide")
    parser.add_argument("--runs", type=int, default=3, help="runs of each slow measurement")
    arguments = parser.parse_args()
    if unknown := set(arguments.rows) - {"wide", "all", *ROWS}:
        parser.error(f"no such row: {', '.join(unknown)}")
    return arguments


def is_chosen(name, row, choices):
    if not choices:
        return not row.wide
    return name in choices or "all" in choices or (row.wide and "wide" in choices)


def run_row(name, row, runs):
    """Returns whether the row could be measured or skipped."""
    with tempfile.TemporaryDirectory(prefix="syncd-bench-") as scratch:
        try:
            with contextlib.ExitStack() as cleanup:
                for result in row.measure(Bench(Path(scratch), runs, cleanup)):
                    print(line(result), flush=True)
        except Skip as reason:
            print(f"{name}: skipped: {reason}", flush=True)
        except Exception:
            traceback.print_exc()
            return False
    return True


def main():
    for module in pkgutil.iter_modules(bench.rows.__path__):
        importlib.import_module(f"bench.rows.{module.name}")
    arguments = parse_arguments()
    print(f"{os.cpu_count()} cores, load {os.getloadavg()[0]:.1f} at the start\n\n{heading()}")
    outcomes = [run_row(name, row, arguments.runs) for name, row in ROWS.items()
                if is_chosen(name, row, arguments.rows)]
    return 0 if all(outcomes) else 1


sys.exit(main())
