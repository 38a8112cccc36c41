"""The API server, or the way to it, misbehaves."""
import json
import shutil
import time

import pytest

from support.host import wait_until
from support.proxy import Exchange

# More than this in a second or two of faults is a hot loop.
CALM = 60


def cut_after_commit(exchange):
    exchange.ask_server().read()
    exchange.cut()


def cut_inside_answer(exchange):
    body = exchange.ask_server().read()
    exchange.answer(200, body[:len(body) // 2], {"Content-Length": len(body)})
    exchange.cut()


FAULTS = {
    "429": lambda exchange: exchange.answer(429, b"Too many requests"),
    "500": lambda exchange: exchange.answer(500),
    "502 from a gateway": lambda exchange: exchange.answer(502, b"<html>Bad gateway</html>"),
    "503": lambda exchange: exchange.answer(503),
    "504": lambda exchange: exchange.answer(504),
    "cut before the server": Exchange.cut,
    "cut after the commit": cut_after_commit,
    "cut inside the answer": cut_inside_answer,
}


@pytest.fixture
def running(proxied, proxy, repo, make):
    """The daemon has synced ConfigMaps a and old, and watches them."""
    revision = repo.commit({f"app/{name}.yaml": make.config_map(name) for name in ("a", "old")})
    proxied.start().wait_synced(revision)
    wait_until(lambda: proxy.watches)
    return proxied


def commit_change(repo, make):
    return repo.commit({"app/a.yaml": make.config_map("a", key="new"), "app/old.yaml": None,
                        "app/new.yaml": make.config_map("new")})


def assert_changed(kube):
    assert (kube.names("ConfigMap"), kube.data("a")) == ({"a", "new"}, {"key": "new"})


def edit(kube):
    kube.patch("ConfigMap/a", {"data": {"key": "edited"}})


def wait_repaired(agent, kube):
    agent.wait_until(lambda: kube.data("a") == {"key": "value"}, "the repair")


@pytest.mark.parametrize("fault", FAULTS.values(), ids=FAULTS)
def test_a_sync_in_which_every_request_first_fails(proxied, proxy, repo, make, kube, fault):
    repo.commit({f"app/{name}.yaml": make.config_map(name) for name in ("a", "old")})
    proxied.once()
    commit_change(repo, make)
    tried = set()

    def is_first_try(exchange):
        key = (exchange.command, exchange.path)
        return not exchange.is_watch and key not in tried and not tried.add(key)

    hits = proxy.inject(fault, when=is_first_try)
    proxied.once()
    assert_changed(kube)
    assert len(hits) >= 5

    proxy.heal()
    repo.commit({"app/new.yaml": None})
    proxied.once()
    assert kube.names("ConfigMap") == {"a"}


def test_retry_after_is_honoured(running, proxy, repo, make):
    moments = []

    def throttle(exchange):
        moments.append(time.monotonic())
        exchange.answer(429, b"Too many requests", {"Retry-After": 1})

    proxy.inject(throttle, when=lambda exchange: exchange.is_write, times=2)
    repo.commit({"app/a.yaml": make.config_map("a", key="new")})
    running.sync()
    assert moments[1] - moments[0] >= 1


def test_a_frozen_connection_is_given_up(running, proxy, repo, make, kube):
    hits = proxy.inject(Exchange.freeze, when=lambda exchange: exchange.is_write, times=1)
    revision = commit_change(repo, make)
    running.sync(expect=None)
    running.wait_synced(revision)
    assert hits
    assert_changed(kube)


@pytest.mark.parametrize("fault", [
    FAULTS["503"], FAULTS["cut before the server"], lambda exchange: exchange.answer(403),
    lambda exchange: exchange.answer(200, b"<html>Sign in to this network</html>"),
    lambda exchange: exchange.answer(200, b"{}"),
    lambda exchange: exchange.answer(404, b"404 page not found"),
], ids=["503", "cut", "403", "a captive portal", "an empty document", "404 from a gateway"])
def test_a_lasting_fault_is_shown_calmly_and_ends(running, proxy, repo, make, kube, fault):
    running.source["interval"] = "300ms"
    running.restart().wait_synced()
    hits = proxy.inject(fault)
    proxy.end_watches()
    revision = commit_change(repo, make)
    running.wait_until(lambda: running.app_status()["message"], "a message")
    before = len(hits)
    time.sleep(1)
    assert len(hits) - before < CALM
    assert running.app_status()["state"] != "Synced"

    proxy.heal()
    running.wait_synced(revision)
    assert_changed(kube)


def test_a_rotated_token_is_read_after_a_401(proxied, proxy, cluster, repo, make, kube):
    token = proxied.folder / "token"
    token.write_text(cluster.tokens["agent"])
    cluster.write_kubeconfig(proxied.folder / "kubeconfig", proxy.url, user={"tokenFile": "token"})
    repo.commit({"app/a.yaml": make.config_map("a")})
    proxied.start().wait_synced()

    hits = proxy.inject(lambda exchange: exchange.answer(401), when=lambda exchange: (
        cluster.tokens["agent"] in exchange.headers["Authorization"]))
    proxy.end_watches()
    edit(kube)
    wait_until(lambda: hits)
    token.write_text(cluster.tokens["admin"])
    wait_repaired(proxied, kube)


@pytest.mark.parametrize("ending", [
    lambda proxy: proxy.end_watches(),
    lambda proxy: proxy.end_watches(b'{"type":"MODIFIED","object":{"meta'),
    lambda proxy: proxy.end_watches(b"not JSON\n"),
    lambda proxy: proxy.expire_watches(),
], ids=["cut", "cut inside an event", "garbage", "410"])
def test_what_a_watch_missed_is_found_when_it_returns(running, proxy, kube, ending):
    proxy.mute_watches()
    edit(kube)
    kube.delete("ConfigMap/old")
    ending(proxy)
    wait_repaired(running, kube)
    running.wait_until(lambda: kube.exists("ConfigMap/old"), "the deleted object")
    edit(kube)
    wait_repaired(running, kube)


def test_watches_that_end_at_once_cause_no_hot_loop(running, proxy, kube):
    hits = proxy.inject(lambda exchange: exchange.answer(200, b""),
                        when=lambda exchange: exchange.is_watch)
    proxy.end_watches()
    wait_until(lambda: hits)
    time.sleep(1)
    assert len(hits) < CALM
    proxy.heal()
    edit(kube)
    wait_repaired(running, kube)


def test_partial_discovery_forgets_and_deletes_nothing(proxied, proxy, repo, make, kube):
    def hide_widgets(exchange):
        del exchange.headers["If-None-Match"]
        document = json.load(exchange.ask_server())
        for group in document["items"]:
            if group["metadata"]["name"] == make.group:
                group["versions"] = [{"version": "v1", "freshness": "Stale"}]
        exchange.answer(200, document, {"Content-Type": "application/json"})

    def run_with_widgets_hidden():
        hits = proxy.inject(hide_widgets, when=lambda exchange: (
            exchange.path.split("?")[0] == "/apis"))
        proxied.start().sync(expect=None)
        assert hits
        proxy.heal()

    kube.install_crd(make.crd())
    repo.commit({"app/a.yaml": make.config_map("a"), "app/w.yaml": make.widget("w", size=1)})
    proxied.once()
    uid = kube.uid("Widget/w")
    run_with_widgets_hidden()
    proxied.wait_synced()
    assert kube.uid("Widget/w") == uid

    for loses_state in (False, True):
        repo.commit({"app/w.yaml": make.widget("w", size=1)})
        proxied.sync()
        proxied.stop()
        if loses_state:
            shutil.rmtree(proxied.state)
        repo.commit({"app/w.yaml": None})
        run_with_widgets_hidden()
        if loses_state:
            proxied.restart()  # An incomplete search of the cluster is repeated at the next start.
        proxied.wait_until(lambda: not kube.exists("Widget/w"), "the prune")


def test_an_edit_between_the_check_and_the_delete_spares_the_object(
        running, proxy, repo, make, kube, cluster):
    def claim_first(exchange):
        cluster.client(kube.namespace).apply(make.config_map("old", theirs="1"), "an-operator")
        exchange.forward()

    hits = proxy.inject(claim_first, when=lambda exchange: exchange.command == "DELETE", times=1)
    revision = repo.commit({"app/old.yaml": None})
    running.sync(expect=None)
    running.wait_synced(revision)
    assert hits and kube.data("old") == {"theirs": "1"}


def test_the_api_server_is_down_at_start_and_restarts_later(agent, cluster, repo, make, kube):
    repo.commit({f"app/{name}.yaml": make.config_map(name) for name in ("a", "old")})
    cluster.pause()
    agent.start().wait_until(lambda: str(cluster.port) in agent.app_status().get("message", ""),
                             "a message that names the server")
    cluster.resume()
    agent.wait_synced()

    cluster.pause()
    cluster.resume()
    edit(kube)
    wait_repaired(agent, kube)
