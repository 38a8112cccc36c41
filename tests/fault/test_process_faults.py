"""Workers and socket clients that crash or hang, a stepping clock, and unfriendly content."""
import contextlib
import json
import os
import signal
import socket
from pathlib import Path

import pytest

from support.host import PATIENCE, wait_until
from support.manifests import to_yaml
from support.observe import children, descriptor_count

YEAR = 365 * 24 * 3600


def find_worker(agent, name):
    for pid in children(agent.daemon.pid):
        with contextlib.suppress(OSError):
            if name.encode() in Path(f"/proc/{pid}/cmdline").read_bytes().split(b"\0"):
                return pid
    return None


def catch_worker(agent, name, provoke):
    """Stops a worker in mid-run. Workers are brief, so it may take several provocations."""
    def caught():
        provoke()
        for _ in range(20000):
            if pid := find_worker(agent, name):
                with contextlib.suppress(OSError):
                    os.kill(pid, signal.SIGSTOP)
                    return pid if find_worker(agent, name) == pid else None
        return None

    return wait_until(caught, f"a {name} worker")


@pytest.fixture
def commit_large(repo, make):
    """Each call commits a new value, in a file long enough to keep a worker busy for a moment."""
    def commit():
        manifest = make.config_map("a", key=os.urandom(4).hex())
        repo.commit({"app/a.yaml": "# padding\n" * 1000000 + to_yaml(manifest)})
    return commit


@pytest.mark.parametrize("worker", ["fetch", "render"])
def test_a_crashed_worker_costs_one_attempt(agent, repo, commit_large, worker):
    agent.source["interval"] = "100ms"
    commit_large()
    agent.start().wait_synced()
    os.kill(catch_worker(agent, worker, commit_large), signal.SIGKILL)
    agent.wait_synced(repo.head())


@pytest.mark.soak
def test_a_hung_fetch_is_ended_at_its_deadline(agent, repo, commit_large):
    agent.source.update(interval="100ms", timeout="2s")
    commit_large()
    agent.start().wait_synced()
    pid = catch_worker(agent, "fetch", commit_large)
    agent.wait_until(lambda: pid not in children(agent.daemon.pid), "the worker's end")
    agent.wait_synced(repo.head())


def test_a_hung_render_blocks_no_repair_and_no_new_commit(agent, repo, make, kube, commit_large):
    agent.source["interval"] = "100ms"
    repo.commit({"app/b.yaml": make.config_map("b")})
    agent.start().wait_synced()
    catch_worker(agent, "render", commit_large)
    kube.delete("ConfigMap/b")
    agent.wait_until(lambda: kube.exists("ConfigMap/b"), "the repair")
    commit_large()
    agent.wait_synced(repo.head())


def test_workers_die_with_the_daemon(agent, commit_large):
    agent.source["interval"] = "100ms"
    agent.start()
    pid = catch_worker(agent, "render", commit_large)
    agent.kill()
    wait_until(lambda: not is_alive(pid), "the worker's end")


def is_alive(pid):
    with contextlib.suppress(OSError):
        return bool(Path(f"/proc/{pid}/cmdline").read_bytes())
    return False


def control_client(agent, message=b""):
    client = socket.socket(socket.AF_UNIX)
    client.settimeout(PATIENCE)
    with contextlib.chdir(agent.state):
        client.connect("control.sock")
    with contextlib.suppress(ConnectionError):
        client.sendall(message)
    return client


BAD_MESSAGES = [
    b"\n", b"not JSON\n", b"[]\n", b"{}\n", b'{"verb": 1}\n', b'{"verb": "unknown"}\n',
    b'{"verb": "sync", "app": "absent"}\n', b'{"verb": "hold"}\n', b'{"verb": "rollback"}\n',
    b'{"verb": "hold", "object": "cm/a", "path": "[", "seconds": -1}\n',
    b'{"verb": "prune", "app": {}}\n', b"\xff\x00\n", b"[" * 50000 + b"\n",
]


def test_bad_silent_and_vanishing_socket_clients_harm_no_one(agent, repo, make, kube):
    repo.commit({"app/a.yaml": make.config_map("a")})
    agent.start().sync()
    descriptors = descriptor_count(agent.daemon.pid)
    for message in BAD_MESSAGES:
        with control_client(agent, message) as client:
            assert "error" in json.loads(client.makefile().readline()), message[:80]

    with contextlib.ExitStack() as stack:
        for message in (b"", b'{"verb": "sy', b'{"verb": "diff"}\n', b"x" * (1 << 20)) * 8:
            stack.enter_context(control_client(agent, message))
        for verb in (b"sync", b"diff"):
            control_client(agent, b'{"verb": "%s"}\n' % verb).close()
        repo.commit({"app/a.yaml": make.config_map("a", key="new")})
        agent.sync()
    assert kube.data("a") == {"key": "new"}
    agent.wait_until(lambda: descriptor_count(agent.daemon.pid) <= descriptors + 2,
                     "the clients' descriptors to close")


def test_a_clock_that_steps_by_years_changes_no_decision(agent, repo, make, kube, shim, tmp_path):
    def step_clock(seconds):
        (tmp_path / "next").symlink_to(str(seconds))
        (tmp_path / "next").replace(tmp_path / "clock")

    agent.environment.update(shim, SHIM_CLOCK=str(tmp_path / "clock"))
    agent.source["interval"] = "200ms"
    repo.commit({"app/a.yaml": make.config_map("a", held="git", key="value")})
    agent.start().wait_synced()
    agent.ctl("hold", "cm/a", "data.held", "-n", kube.namespace, "--for", "2h")
    kube.patch("ConfigMap/a", {"data": {"held": "by hand"}})

    for years in (20, 0):
        step_clock(years * YEAR)
        wanted = {"held": "by hand", "key": f"year {years}"}
        repo.commit({"app/a.yaml": make.config_map("a", held="git", key=wanted["key"])})
        agent.wait_until(lambda: kube.data("a")["key"] == wanted["key"], "the commit")
        kube.patch("ConfigMap/a", {"data": {"key": "edited"}})
        agent.wait_until(lambda: kube.data("a") == wanted, "the repair, beside the hold")
        agent.restart()
