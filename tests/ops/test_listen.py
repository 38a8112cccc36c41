"""`listen`: metrics, health and the push webhook; and reloading."""
import contextlib
import hmac
import http.client
import signal
import socket
import subprocess

import pytest

from support.host import PATIENCE, free_port

SECRET = "it's a secret"
BODY = b'{"ref": "refs/heads/main"}'


def signature(secret=SECRET, body=BODY):
    return hmac.new(secret.encode(), body, "sha256").hexdigest()


def request(port, path, body=None, headers=None):
    connection = http.client.HTTPConnection("127.0.0.1", port, timeout=PATIENCE)
    with contextlib.closing(connection):
        connection.request("GET" if body is None else "POST", path, body, headers or {})
        response = connection.getresponse()
        return response.status, response.read().decode()


def metrics(port):
    lines = request(port, "/metrics")[1].splitlines()
    return {line.rpartition(" ")[0]: float(line.split()[-1]) for line in lines if line[0] != "#"}


def reload(agent, expected="reloaded"):
    before = agent.log().count(expected)
    agent.write_config()
    agent.daemon.send_signal(signal.SIGHUP)
    agent.wait_until(lambda: agent.log().count(expected) > before, f"'{expected}' in the log")


@pytest.fixture
def port(agent, repo, make):
    """Of a running agent that has synced one ConfigMap."""
    chosen = free_port()
    (agent.folder / "secret").write_text(SECRET + "\r\n")
    agent.config.update(listen=f"127.0.0.1:{chosen}", webhook={"secretFile": "secret"})
    revision = repo.commit({"app/a.yaml": make.config_map("a", k="1")})
    agent.start().wait_synced(revision)
    return chosen


def test_metrics_follow_the_app_and_pass_promtool(agent, port, kube, repo, name):
    kube.patch("ConfigMap/a", {"data": {"k": "edited", "extra": "1"}})
    agent.wait_finding("Foreign")
    agent.wait_until(lambda: metrics(port)[f'syncd_app_drift_repairs_total{{app="{name}"}}'] == 1)
    agent.wait_synced()
    values = metrics(port)
    assert values[f'syncd_app_state{{app="{name}",state="Synced"}}'] == 1
    assert values[f'syncd_app_state{{app="{name}",state="Failed"}}'] == 0
    assert values[f'syncd_app_findings{{app="{name}",type="Foreign"}}'] == 1
    assert values[f'syncd_app_sync_duration_seconds_count{{app="{name}"}}'] == 1
    assert values["syncd_http_requests_total"] > 0 < values["syncd_http_received_bytes_total"]
    assert any(f'revision="{repo.head()}"' in series for series in values)
    subprocess.run(["promtool", "check", "metrics"], input=request(port, "/metrics")[1],
                   text=True, check=True)


def test_health_and_readiness(agent, port, repo):
    assert [request(port, path)[0] for path in ("/healthz", "/readyz", "/", "/x")] == [
        200, 200, 404, 404]
    assert request(port, "/metrics", b"")[0] == request(port, "/webhook")[0] == 405
    repo.commit({"app/a.yaml": "a: ["})
    agent.sync(expect=1)
    assert (request(port, "/healthz")[0], request(port, "/readyz")[0]) == (200, 200)


def test_webhook_fetches_only_for_a_right_proof(agent, port, repo, make):
    first = repo.head()
    repo.commit({"app/a.yaml": make.config_map("a", k="2")})
    for headers in ({}, {"X-Gitlab-Token": ""}, {"X-Gitlab-Token": SECRET[:-1]},
                    {"X-Hub-Signature-256": "sha256=" + signature("other")},
                    {"X-Gitea-Signature": signature(body=b"other")}):
        assert request(port, "/webhook", BODY, headers)[0] == 401
    assert request(port, "/webhook/nope", BODY, {"X-Gitlab-Token": SECRET})[0] == 404
    assert agent.app_status()["attemptedRevision"] == first

    for path, headers in (("/webhook", {"X-Hub-Signature-256": "sha256=" + signature()}),
                          ("/webhook", {"x-gitea-signature": signature()}),
                          ("/webhook/git", {"X-Gitlab-Token": SECRET})):
        revision = repo.commit()
        assert request(port, path, BODY, headers)[0] == 202
        agent.wait_synced(revision)

    (agent.folder / "secret").write_text("\n")
    assert request(port, "/webhook", BODY, {"X-Gitlab-Token": ""})[0] == 503
    assert SECRET not in agent.log()


def test_bodies_and_connections_are_bounded(port):
    assert request(port, "/webhook", b"", {"Content-Length": str(1 << 30)})[0] == 413
    assert request(port, "/webhook", iter([b"x" * (1 << 16)] * 20))[0] == 413
    with contextlib.ExitStack() as stack:
        idle = [stack.enter_context(socket.create_connection(("127.0.0.1", port), PATIENCE))
                for _ in range(200)]
        assert request(port, "/healthz")[0] == 200
        assert idle[0].recv(1) == b""


def test_reloading_keeps_what_works_and_rewrites_nothing(agent, port, audit, repo, make, kube):
    audit.mark()
    agent.config["lisen"] = "x"
    reload(agent, "lisen")
    assert request(port, "/healthz")[0] == 200
    del agent.config["lisen"]

    with socket.create_server(("127.0.0.1", 0)) as taken:
        agent.config["listen"] = f"127.0.0.1:{taken.getsockname()[1]}"
        reload(agent, "cannot listen")
    assert request(port, "/healthz")[0] == 200

    new_port = free_port()
    agent.config["listen"] = f"127.0.0.1:{new_port}"
    reload(agent)
    agent.sync()
    assert request(new_port, "/healthz")[0] == 200
    with pytest.raises(ConnectionRefusedError):
        request(port, "/healthz")
    assert audit.writes() == []

    revision = repo.commit({"more/b.yaml": make.config_map("b", k="1")})
    agent.sync()
    added = agent.add_app(agent.app + "-more", "more")
    reload(agent)
    agent.wait_synced(revision, added)
    assert [write.name for write in audit.writes()] == ["b"]
