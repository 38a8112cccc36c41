"""Compares `syncctl build` with kustomize on random sites.

    PYTHONPATH=tests python3 -m render.differential PROGRAM FIRST_SEED COUNT

Prints each site on which they differ, and leaves its folder in place.
"""
import difflib
import os
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

from render.sites.site import Site
from support.repository import write_files


def compare(program, folder):
    """Returns "rendered" or "refused" if both did the same, else how they differ."""
    theirs, ours = (subprocess.run([name, "build", folder], capture_output=True, timeout=60,
                                   env={**os.environ, "GOGC": "400", "GOMAXPROCS": "1"})
                    for name in ("kustomize", program))
    if ours.returncode == min(theirs.returncode, 1) and ours.stdout == theirs.stdout:
        return "refused" if ours.returncode else "rendered"
    if ours.returncode or theirs.returncode:
        return (f"kustomize: {theirs.returncode} {theirs.stderr[-300:].decode(errors='replace')}\n"
                f"ours: {ours.returncode} {ours.stderr[-300:].decode(errors='replace')}")
    lines = difflib.unified_diff(theirs.stdout.decode().splitlines(),
                                 ours.stdout.decode().splitlines(),
                                 "kustomize", "ours", lineterm="")
    return "\n".join(list(lines)[:24])


def compare_seeds(program, seeds, scratch):
    """Returns a count of each outcome, and a report for each difference."""
    outcomes, reports = Counter(), []
    for seed in seeds:
        folder = scratch / str(seed)
        write_files(folder, Site(seed).files)
        outcome = compare(program, folder / "top")
        if outcome in ("rendered", "refused"):
            shutil.rmtree(folder)
        else:
            reports.append(f"{folder}\n{outcome}")
            outcome = "different"
        outcomes[outcome] += 1
    return outcomes, reports


def main(program, first, count):
    seeds = range(int(first), int(first) + int(count))
    outcomes, reports = compare_seeds(program, seeds, Path(tempfile.mkdtemp(prefix="sites-")))
    print(*reports, dict(outcomes), sep="\n\n")
    return 1 if reports else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
