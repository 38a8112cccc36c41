"""What can be seen from outside: of a process, a state folder and a live object."""
import contextlib
import sqlite3
from pathlib import Path


def process_figure(pid, file, key):
    """A number from /proc/PID/status or /proc/PID/io."""
    lines = Path(f"/proc/{pid}/{file}").read_text().splitlines()
    return next(int(line.split()[1]) for line in lines if line.startswith(f"{key}:"))


def resident_kib(pid):
    return process_figure(pid, "status", "VmRSS")


def descriptor_count(pid):
    return len(list(Path(f"/proc/{pid}/fd").iterdir()))


def children(pid):
    return [int(child) for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split()]


def file_stamps(folder):
    """Changes when any file under `folder` is written, made or removed."""
    return {path: (path.stat().st_mtime_ns, path.stat().st_size)
            for path in folder.rglob("*") if not path.name.endswith("-shm")}


def integrity_check(state):
    uri = f"file:{state / 'state.db'}?mode=ro"
    with contextlib.closing(sqlite3.connect(uri, uri=True)) as database:
        return database.execute("PRAGMA integrity_check").fetchone()[0]


def container(live):
    return live["spec"]["template"]["spec"]["containers"][0]


def owned_fields(live, manager):
    """The manager's fieldsV1, from its server-side apply."""
    return next((entry["fieldsV1"] for entry in live["metadata"].get("managedFields", [])
                 if entry["manager"] == manager and entry["operation"] == "Apply"), {})


def is_refused(kube, manifest):
    """Whether admission refuses to create the object. Nothing is stored."""
    collection = kube.path(manifest).rsplit("/", 1)[0]
    return kube.send("POST", f"{collection}?dryRun=All", manifest)[0] >= 400
