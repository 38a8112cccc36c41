"""Compares `syncctl build` with kustomize on random sites.

    PYTHONPATH=tests python3 -m render.differential PROGRAM FIRST_SEED COUNT

Prints each site on which they differ, and leaves its folder in place.
"""
import difflib
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from render.sites.site import Site
from support.repository import write_files

# On some paths kustomize recurses until memory runs out. That counts as a refusal.
CAPPED = ["prlimit", f"--data={1 << 30}", "--cpu=20", "--core=0"]
# The one row of the list of differences that random replacements cannot avoid.
STAR_OVER_MISSING_LIST = re.compile(rb'unable to find or create field \\*"[^"]*\.\*')


def build(program, folder):
    return subprocess.run([*CAPPED, program, "build", folder], capture_output=True, timeout=120,
                          env={**os.environ, "GOGC": "400", "GOMAXPROCS": "1"})


def describe_difference(theirs, ours):
    if ours.returncode or theirs.returncode:
        return (f"kustomize: {theirs.returncode} {theirs.stderr[:400].decode(errors='replace')}\n"
                f"ours: {ours.returncode} {ours.stderr[-400:].decode(errors='replace')}")
    lines = difflib.unified_diff(theirs.stdout.decode().splitlines(),
                                 ours.stdout.decode().splitlines(),
                                 "kustomize", "ours", lineterm="")
    return "\n".join(list(lines)[:24])


def compare(program, folder):
    """Returns "rendered", "refused", "listed" or "different", and for the last one a report."""
    theirs, ours = build("kustomize", folder), build(program, folder)
    if ours.returncode == int(theirs.returncode != 0) and ours.stdout == theirs.stdout:
        return "refused" if ours.returncode else "rendered", None
    if ours.returncode == 0 and STAR_OVER_MISSING_LIST.search(theirs.stderr):
        return "listed", None
    return "different", f"{folder}\n{describe_difference(theirs, ours)}"


def compare_seeds(program, seeds, scratch):
    """Returns a count of each outcome, and a report for each difference."""
    outcomes, reports = Counter(), []
    for seed in seeds:
        folder = scratch / str(seed)
        write_files(folder, Site(seed).files)
        outcome, report = compare(program, folder / "top")
        outcomes[outcome] += 1
        if report:
            reports.append(report)
        else:
            shutil.rmtree(folder)
    return outcomes, reports


def main(program, first, count):
    seeds = range(int(first), int(first) + int(count))
    outcomes, reports = compare_seeds(program, seeds, Path(tempfile.mkdtemp(prefix="sites-")))
    print(*reports, dict(outcomes), sep="\n\n")
    return 1 if reports else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
