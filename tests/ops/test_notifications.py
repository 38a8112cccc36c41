"""Notifications and Kubernetes Events."""
import contextlib
import http.server
import json
import sqlite3
import threading

import pytest

OUTBOX_LIMIT = 1000


class Receiver(http.server.ThreadingHTTPServer):
    """Answers with `status`, and keeps the notices that it has accepted."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/hooks/path-secret"
        self.status = 200
        self.attempts = 0
        self.notices = []
        self.authorization = None

    def states(self):
        return [notice["state"] for notice in self.notices]


class Handler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        notice = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        status = self.server.status
        self.server.authorization = self.headers["Authorization"]
        if status == 200:
            self.server.notices.append(notice)
        self.server.attempts += 1
        self.send_response(status)
        self.end_headers()

    def log_message(self, *_):
        pass


@pytest.fixture
def receiver(agent):
    with Receiver() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        (agent.folder / "token").write_text("token-secret\n")
        agent.config["notifications"] = [{"url": server.url, "tokenFile": "token"}]
        yield server
        server.shutdown()


def ledger(agent):
    return contextlib.closing(sqlite3.connect(agent.state / "state.db", isolation_level=None))


def test_changes_arrive_in_order_through_an_outage_and_a_restart(agent, receiver, repo, make, name):
    good = {"app/a.yaml": make.config_map("a", k="1")}
    first = repo.commit(good)
    receiver.status = 503
    agent.start().wait_synced(first)
    broken = repo.commit({"app/a.yaml": "a: ["})
    agent.sync(expect=1)
    agent.sync(expect=1)
    agent.stop()
    assert receiver.attempts > 0

    receiver.status = 200
    agent.start()
    repo.commit(good)
    agent.sync()
    agent.wait_until(lambda: len(receiver.notices) >= 3)
    assert receiver.states() == ["Synced", "Failed", "Synced"]
    failure = receiver.notices[1]
    assert (failure["app"], failure["previousState"]) == (name, "Synced")
    assert (failure["revision"], failure["attemptedRevision"]) == (first, broken)
    assert "app/a.yaml:" in failure["message"]
    assert receiver.authorization == "Bearer token-secret"
    stored = b"".join(path.read_bytes() for path in agent.state.glob("state.db*"))
    assert "-secret" not in agent.log() + stored.decode("latin-1")


def test_once_delivers_before_it_exits_and_repeats_nothing(agent, receiver, repo, make):
    repo.commit({"app/a.yaml": make.config_map("a", k="1")})
    agent.once("--dry-run", expect=1)
    assert receiver.attempts == 0
    agent.once()
    agent.once()
    assert receiver.states() == ["Synced"]


def test_a_rejected_notice_does_not_block_the_next(agent, receiver, repo, make):
    receiver.status = 400
    repo.commit({"app/a.yaml": make.config_map("a", k="1")})
    agent.once()
    receiver.status = 200
    repo.commit({"app/a.yaml": "a: ["})
    agent.once(expect=1)
    assert receiver.states() == ["Failed"]


def test_a_full_outbox_drops_its_oldest(agent, receiver, repo, make):
    receiver.status = 503
    repo.commit({"app/a.yaml": make.config_map("a", k="1")})
    agent.once()
    with ledger(agent) as database:
        database.execute("BEGIN")
        database.executemany("INSERT INTO outbox SELECT NULL, receiver, '{}' FROM outbox LIMIT 1",
                             [()] * (OUTBOX_LIMIT - 1))
        database.execute("COMMIT")
    repo.commit({"app/a.yaml": "a: ["})
    agent.once(expect=1)
    with ledger(agent) as database:
        rows = database.execute("SELECT body FROM outbox ORDER BY id").fetchall()
    states = [json.loads(body).get("state") for body, in rows]
    assert states == [None] * (OUTBOX_LIMIT - 1) + ["Failed"]


@pytest.mark.parametrize("enabled", [False, True])
def test_events_tell_of_repairs_and_failures(agent, repo, make, kube, name, enabled):
    def events():
        everywhere = kube.request("GET", "/api/v1/events")["items"]
        return {event["reason"]: event for event in everywhere if name in event["message"]}

    if enabled:
        agent.config["events"] = True
    revision = repo.commit({"app/a.yaml": make.config_map("a", k="1")})
    agent.start().wait_synced(revision)
    kube.patch("ConfigMap/a", {"data": {"k": "edited"}})
    agent.wait_until(lambda: kube.data("a") == {"k": "1"})
    repo.commit({"app/a.yaml": "a: ["})
    agent.sync(expect=1)
    if not enabled:
        agent.stop()
        assert events() == {}
        return
    agent.wait_until(lambda: events().keys() == {"DriftRepaired", "SyncFailed"})
    assert events()["DriftRepaired"]["involvedObject"]["uid"] == kube.uid("ConfigMap/a")
    assert events()["SyncFailed"]["type"] == "Warning"
