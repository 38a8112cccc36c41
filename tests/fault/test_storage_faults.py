"""The state folder is full, read-only, damaged or partly lost."""
import contextlib
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest

from support.host import halt, spawn, wait_until
from support.observe import integrity_check

PAGE = 4096


class SmallDisk:
    """A real file system of a few MiB on the state folder, in a mount namespace of its own."""

    def __init__(self, agent):
        agent.state.mkdir()
        script = 'mount -t tmpfs -o size=24m tmpfs "$0" && touch "$0/mounted" && exec sleep 1d'
        self.holder = spawn(["unshare", "--map-root-user", "--mount", "sh", "-c", script,
                             agent.state], agent.folder / "mount.log")
        self.path = Path(f"/proc/{self.holder.pid}/root{agent.state}")
        self.enter = ["nsenter", f"--target={self.holder.pid}", "--user", "--mount",
                      "--preserve-credentials"]
        self.mount_point = agent.state

    def is_ready(self):
        if self.holder.poll() is not None:
            pytest.skip("this machine refuses mount namespaces")
        return (self.path / "mounted").exists()

    def fill(self):
        with contextlib.suppress(OSError), open(self.path / "filler", "ab", buffering=0) as filler:
            while True:
                filler.write(bytes(16 * PAGE))

    def empty(self):
        (self.path / "filler").unlink()

    def remount(self, mode):
        subprocess.run([*self.enter, "mount", "-o", f"remount,bind,{mode}", self.mount_point],
                       check=True)


@pytest.fixture
def disk(agent):
    small = SmallDisk(agent)
    try:
        wait_until(small.is_ready)
        agent.prefix = small.enter
        yield small
    finally:
        halt(small.holder)


@pytest.fixture
def install(agent, repo, make, kube):
    """Call it to sync two objects. It returns the Change that comes next."""
    def run():
        agent.source["interval"] = "300ms"
        repo.commit({"app/a.yaml": make.secret("a", key="value"),
                     "app/old.yaml": make.config_map("old")})
        agent.once()
        return Change(agent, repo, make, kube)
    return run


class Change:
    """A commit that creates one object and prunes another, beside one that must stay."""

    def __init__(self, agent, repo, make, kube):
        self.agent, self.repo, self.make, self.kube = agent, repo, make, kube
        self.uid = kube.uid("Secret/a")

    def commit(self):
        self.repo.commit({"app/old.yaml": None, "app/new.yaml": self.make.config_map("new")})

    def assert_refused(self, *causes):
        def names_cause():
            output = self.agent.ctl("status", expect=None).output.lower()
            return any(cause in output for cause in causes)

        self.agent.wait_until(names_cause, f"a status that says {causes}")
        assert self.kube.names("ConfigMap") == {"old"}

    def assert_arrives(self):
        self.agent.wait_synced(self.repo.head())
        assert (self.kube.names("ConfigMap"), self.kube.uid("Secret/a")) == ({"new"}, self.uid)


@pytest.mark.parametrize("moment", ["while running", "at start"])
def test_a_full_disk(disk, install, agent, moment):
    change = install()
    if moment == "while running":
        agent.start().sync()
    disk.fill()
    change.commit()
    if moment == "at start":
        agent.start()
    change.assert_refused("no space", "full")
    disk.empty()
    change.assert_arrives()
    agent.stop()


def test_a_state_folder_that_is_read_only_at_start(disk, install, agent):
    change = install()
    disk.remount("ro")
    change.commit()
    assert "read-only" in agent.once(expect=1).stderr.lower()
    agent.start(wait=False).wait_until(lambda: "read-only" in agent.log().lower())
    disk.remount("rw")
    change.assert_arrives()
    agent.stop()


def test_a_database_that_turns_read_only_while_running(install, agent, shim, tmp_path):
    change = install()
    switch = tmp_path / "read-only"
    agent.environment.update(shim, SHIM_READ_ONLY=str(switch))
    agent.start().sync()
    switch.touch()
    change.commit()
    change.assert_refused("read-only", "i/o error")
    switch.unlink()
    change.assert_arrives()
    assert integrity_check(agent.state) == "ok"


def checkpoint(state):
    with contextlib.closing(sqlite3.connect(state / "state.db")) as database:
        database.execute("PRAGMA wal_checkpoint(TRUNCATE)")


DAMAGE = {
    "the header": lambda content: b"\xff" * PAGE + content[PAGE:],
    "all but the header": lambda content: content[:PAGE] + b"\xff" * (len(content) - PAGE),
    "the second half is lost": lambda content: content[:len(content) // 2],
}


@pytest.mark.parametrize("damage", DAMAGE.values(), ids=DAMAGE)
def test_a_corrupt_database_is_set_aside_and_rebuilt(install, agent, damage):
    change = install()
    checkpoint(agent.state)
    damaged = damage((agent.state / "state.db").read_bytes())
    (agent.state / "state.db").write_bytes(damaged)
    change.commit()
    agent.ctl("status", expect=1)
    agent.start()
    change.assert_arrives()
    assert integrity_check(agent.state) == "ok"
    assert any(path.read_bytes() == damaged for path in agent.state.glob("state.db?*"))


@pytest.mark.soak
def test_damage_to_any_one_page_deletes_nothing_wanted(install, agent, kube, tmp_path):
    change = install()
    checkpoint(agent.state)
    sound = tmp_path / "sound"
    shutil.copytree(agent.state, sound, ignore=shutil.ignore_patterns("*.sock"))
    content = (sound / "state.db").read_bytes()
    for start in range(0, len(content), PAGE):
        shutil.rmtree(agent.state)
        shutil.copytree(sound, agent.state)
        (agent.state / "state.db").write_bytes(
            content[:start] + b"\xff" * PAGE + content[start + PAGE:])
        agent.once()
        assert (kube.names("ConfigMap"), kube.uid("Secret/a")) == ({"old"}, change.uid)


def lose_key(state):
    (key,) = state.glob("*key")
    key.unlink()


def truncate_key(state):
    (key,) = state.glob("*key")
    key.write_bytes(b"")


def truncate_packs(state):
    packs = list(state.rglob("*.pack"))
    assert packs
    for pack in packs:
        pack.chmod(0o600)
        pack.write_bytes(pack.read_bytes()[:40])


def leave_locks(state):
    (mirror,) = (path.parent for path in state.rglob("HEAD"))
    references = [path for path in (mirror / "refs").rglob("*") if path.is_file()]
    for path in (*references, mirror / "packed-refs", mirror / "config"):
        path.with_name(f"{path.name}.lock").touch()


@pytest.mark.parametrize("damage", [lose_key, truncate_key, truncate_packs, leave_locks])
def test_other_damage_mends_itself(install, agent, kube, damage):
    change = install()
    damage(agent.state)
    change.commit()
    agent.start()
    change.assert_arrives()
    agent.ctl("diff")
    data = kube.get("Secret/a")["data"]
    kube.patch("Secret/a", {"stringData": {"key": "edited"}})
    agent.wait_until(lambda: kube.get("Secret/a")["data"] == data, "the repair")


@pytest.mark.soak
def test_history_is_bounded(agent, repo, make):
    def row_count():
        with contextlib.closing(sqlite3.connect(f"file:{agent.state}/state.db?mode=ro",
                                                uri=True)) as database:
            tables = database.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")
            return sum(database.execute(f'SELECT count(*) FROM "{table}"').fetchone()[0]
                       for table, in tables.fetchall())

    def rows_after(commits):
        for number in commits:
            repo.commit({"app/a.yaml": make.config_map("a", key=str(number))})
            agent.sync()
        return row_count()

    agent.start()
    assert rows_after(range(110)) == rows_after(range(110, 120))
