"""Two agents that share a Lease."""
import signal

import pytest


@pytest.fixture
def pair(agent, new_agent, cluster, repo, name):
    """The first and second agent, not yet started."""
    second = new_agent(cluster.kubeconfig, repo.path)
    second.config["apps"] = agent.config["apps"]
    for each in (agent, second):
        each.config["leaderElection"] = {"namespace": name, "leaseDuration": "6s"}
    return agent, second


def object_writes(audit):
    return [write for write in audit.writes() if write.resource != "leases"]


def start_standby(agent):
    agent.start().wait_until(lambda: "leader is" in agent.status().get("standby", ""))


def test_killing_the_leader_hands_over_without_a_write(pair, repo, make, kube, audit):
    leader, standby = pair
    files = {"app/a.yaml": make.config_map("a", k="1"), "app/web.yaml": make.deployment("web"),
             "app/secret.yaml": make.secret("s", k="v"), "app/old.yaml": make.config_map("old")}
    revision = repo.commit(files)
    leader.start().wait_synced(revision)
    audit.mark()
    start_standby(standby)
    assert "standby" in standby.ctl("sync", expect=1).stderr
    before = [kube.get(manifest) for manifest in files.values()]

    leader.kill()
    standby.wait_synced(revision)
    assert [kube.get(manifest) for manifest in files.values()] == before
    assert object_writes(audit) == []

    repo.commit({"app/old.yaml": None, "app/a.yaml": make.config_map("a", k="2")})
    standby.sync()
    assert kube.data("a") == {"k": "2"} and not kube.exists("ConfigMap/old")


def test_suspensions_holds_and_pins_survive(pair, repo, make, kube, name):
    leader, standby = pair
    paused = leader.add_app(f"{name}-paused", "paused")
    pinned = leader.add_app(f"{name}-pinned", "pinned")
    first = repo.commit({f"{folder}/a.yaml": make.config_map(folder, k="1")
                         for folder in ("app", "paused", "pinned")})
    leader.start().sync()
    leader.ctl("suspend", paused)
    second = repo.commit({f"{folder}/a.yaml": make.config_map(folder, k="2")
                          for folder in ("paused", "pinned")})
    leader.sync(expect=1)
    leader.ctl("rollback", pinned)
    leader.ctl("hold", "cm/app", "data.k", "--for", "1h")
    kube.patch("ConfigMap/app", {"data": {"k": "held"}})
    start_standby(standby)

    leader.stop()
    standby.wait_synced(second)
    standby.wait_synced(first, pinned)
    standby.wait_state("Suspended", app=paused)
    assert [kube.data(each)["k"] for each in ("app", "paused", "pinned")] == ["held", "1", "1"]

    # What the second leader undoes stays undone when the first returns.
    standby.ctl("release", "cm/app")
    standby.ctl("resume", paused)
    standby.sync()
    standby.stop()
    leader.start().wait_synced(second, paused)
    leader.wait_synced(second, pinned)
    assert leader.app_status()["holds"] == []
    assert [kube.data(each)["k"] for each in ("app", "paused", "pinned")] == ["1", "2", "2"]


def test_a_leader_that_was_frozen_does_not_write_its_old_revision(pair, repo, make, kube, audit):
    leader, standby = pair
    first = repo.commit({"app/a.yaml": make.config_map("a", k="1")})
    leader.start().wait_synced(first)
    leader.daemon.send_signal(signal.SIGSTOP)
    try:
        second = repo.commit({"app/a.yaml": make.config_map("a", k="2")})
        standby.start().wait_synced(second)
        audit.mark()
    finally:
        leader.daemon.send_signal(signal.SIGCONT)
    leader.wait_until(lambda: "leader is" in leader.status().get("standby", ""))
    assert object_writes(audit) == []
    assert kube.data("a") == {"k": "2"}


def test_a_standby_with_a_dead_link_does_not_go_back_in_time(pair, repo, make, kube, tmp_path):
    leader, standby = pair
    link = tmp_path / "link"
    link.symlink_to(repo.path)
    standby.source["url"] = str(link)
    first = repo.commit({"app/a.yaml": make.config_map("a", k="1")})
    standby.start().wait_synced(first)

    # The diff brings the commit into the standby's mirror, but its source does not move.
    second = repo.commit({"app/a.yaml": make.config_map("a", k="2")})
    standby.ctl("diff", "--revision", second, expect=1)
    standby.stop()
    link.unlink()
    standby.source["interval"] = "200ms"
    leader.once()
    standby.start().wait_until(lambda: second[:7] in standby.status().get("standby", ""))
    standby.wait_finding("SourceUnreachable")
    assert kube.data("a") == {"k": "2"}
    link.symlink_to(repo.path)
    standby.wait_synced(second)
