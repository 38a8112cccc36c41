"""The whole path: a commit reaches the cluster, and the status shows it."""
import json
import shutil

import pytest

from support.corpus import real_trees, unpack
from support.host import ROOT, SYNCD
from support.manifests import to_yaml


def three_maps(make):
    return {f"app/{name}.yaml": make.config_map(name) for name in "abc"}


def test_first_sync_marks_its_objects_and_reports_the_revision(agent, repo, make, kube):
    revision = repo.commit({"app/web.yaml": [make.deployment("web"), make.service("web")]})
    agent.once()

    live = kube.get("Deployment/web")
    assert kube.managers("Deployment/web") == {f"syncd/{agent.app}"}
    assert live["metadata"]["labels"] == {"syncd/managed": "true"}
    assert revision in str(live["metadata"]["annotations"])
    assert live["spec"]["template"]["metadata"] == {"labels": {"app": "web"}}
    assert agent.ctl_json("status")["running"] is False
    expected = {"state": "Synced", "revision": revision, "attemptedRevision": revision,
                "objects": 2, "message": "", "findings": []}
    assert {key: agent.app_status()[key] for key in expected} == expected
    table = agent.ctl("status").stdout
    assert all(text in table for text in (agent.app, "Synced", revision[:7]))


def test_a_second_run_writes_nothing_and_one_change_writes_once(agent, repo, make, kube, audit):
    repo.commit(three_maps(make))
    agent.once()
    audit.mark()
    agent.once()
    revision = repo.commit({"README.md": "Not a manifest of the app.\n"})
    agent.once()
    assert audit.writes() == []
    assert agent.app_status()["revision"] == revision

    repo.commit({"app/b.yaml": make.config_map("b", key="new")})
    agent.once()
    assert [(write.verb, write.name) for write in audit.writes()] == [("patch", "b")]
    assert kube.data("b") == {"key": "new"}


def test_a_running_daemon_spends_no_request_on_unchanged_objects(agent, repo, make, audit):
    repo.commit(three_maps(make))
    agent.start().wait_synced()
    audit.mark()
    repo.commit({"app/b.yaml": make.config_map("b", key="new")})
    agent.sync()
    assert {request.name for request in audit.requests()} - {""} == {"b"}
    assert len(audit.writes()) == 1


def test_a_plain_folder_takes_yaml_yml_and_json_at_any_depth(agent, repo, make, kube):
    repo.commit({
        "app/a.yaml": "\ufeff---\r\n" + to_yaml(make.config_map("a")).replace("\n", "\r\n") + "---",
        "app/deep/b.yml": make.config_map("b"),
        "app/c.json": json.dumps(make.config_map("c")),
        "app/notes.txt": "not: [a manifest"})
    agent.once()
    assert [kube.data(name) for name in "abc"] == [{"key": "value"}] * 3


def test_awkward_values_arrive_unchanged(agent, repo, make, kube, audit):
    data = {"on": "on", "octal": "0644", "slash": "a/b", "emoji": "\U0001F600", "bell": "\x07",
            "separator": "a \u2028 b", "empty": "", "lines": "a\n\tb\n"}
    kube.install_crd(make.crd())
    repo.commit({"app/a.yaml": [make.config_map("a", **data), make.widget("w", big=2**63 - 1)]})
    agent.once()
    assert kube.data("a") == data
    assert kube.get("Widget/w")["spec"] == {"big": 2**63 - 1}
    audit.mark()
    agent.once()
    assert audit.writes() == []


def test_a_link_resolves_inside_the_tree(agent, repo, make, kube):
    repo.commit({"shared/a.yaml": make.config_map("a"),
                 "app/kustomization.yaml": "resources: [../linked]\n",
                 "shared/kustomization.yaml": "resources: [a.yaml]\n"})
    (repo.path / "linked").symlink_to("shared")
    repo.commit()
    agent.once()
    assert kube.exists("ConfigMap/a")


def test_broken_yaml_changes_nothing_and_status_names_its_line(agent, repo, make, kube, audit):
    good = repo.commit(three_maps(make))
    agent.once()
    audit.mark()
    bad = repo.commit({"app/a.yaml": make.config_map("a", key="new"), "app/c.yaml": None,
                       "app/b.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: a: b\n"})
    agent.once(expect=1)

    assert audit.writes() == []
    status = agent.app_status()
    assert (status["state"], status["revision"], status["attemptedRevision"]) == (
        "Failed", good, bad)
    assert "app/b.yaml:3" in status["message"]
    assert "app/b.yaml:3" in agent.ctl("status", expect=1).stdout


def test_the_daemon_polls_and_status_says_when_it_has_stopped(agent, repo, make, kube):
    agent.source["interval"] = "200ms"
    revision = repo.commit(three_maps(make))
    agent.start().wait_synced(revision)
    agent.wait_synced(repo.commit({"app/c.yaml": None}))
    assert kube.names("ConfigMap") == {"a", "b"}
    assert agent.ctl_json("status")["running"] is True

    agent.stop()
    assert agent.ctl_json("status", expect=1)["running"] is False


def test_the_form_with_no_file(agent, repo, make, kube, cluster, name):
    repo.commit({f"{name}/a.yaml": make.config_map("a")})
    agent.run(SYNCD, "--repo", f"file://{repo.path}", "--path", name, "--once",
              "--kubeconfig", cluster.kubeconfig, "--state-dir", agent.state)
    (manager,) = kube.managers("ConfigMap/a")
    assert manager.startswith("syncd/") and "repo" in manager and name in manager


def test_a_broken_app_delays_no_other(agent, repo, make, kube, name):
    agent.add_app(f"{name}-broken", "broken")
    repo.commit({**three_maps(make), "broken/a.yaml": "{"})
    agent.once(expect=1)
    assert agent.app_status()["state"] == "Synced"
    assert agent.app_status(f"{name}-broken")["state"] == "Failed"
    agent.ctl("status", name)


def test_one_agent_serves_two_clusters(agent, repo, make, kube, second_cluster, name):
    agent.config["clusters"]["far"] = {"kubeconfig": str(second_cluster.kubeconfig)}
    agent.add_app(f"{name}-far", "far", cluster="far")
    repo.commit({"app/a.yaml": make.config_map("a", site="near"),
                 "far/a.yaml": [make.own_namespace(), make.config_map("a", site="far")]})
    agent.once()
    assert kube.data("a") == {"site": "near"}
    assert second_cluster.client(name).data("a") == {"site": "far"}


@pytest.mark.parametrize("overlay", ["edge", "staging"])
def test_the_examples_sync(agent, repo, kube, name, overlay):
    shutil.copytree(ROOT / "examples", repo.path / "examples")
    repo.commit()
    agent.settings.update(path=f"examples/overlays/{overlay}", targetNamespace=name)
    agent.once()
    assert kube.exists("Deployment/web") and kube.exists("Service/web")


@pytest.mark.skipif(not real_trees(), reason="the public manifests are not beside the repository")
def test_argo_cd_and_kube_prometheus_reach_an_empty_cluster(empty_cluster, new_agent, repo):
    unpack("argoproj--argo-cd.tar.xz", repo.path / "argo")
    unpack("prometheus-operator--kube-prometheus.tar.xz", repo.path / "prometheus")
    repo.commit()
    agent = new_agent(empty_cluster.kubeconfig, repo.path)
    agent.add_app("argo", "argo/manifests/cluster-install")
    agent.add_app("prometheus", "prometheus")
    agent.once()

    assert {app["name"]: app["objects"] for app in agent.status()["apps"]} == {
        "argo": 59, "prometheus": 131}
    kube = empty_cluster.client("monitoring")
    assert kube.exists("Deployment/default/argocd-server")
    assert len(kube.names("ServiceMonitor")) == 13
    audit = empty_cluster.audit()
    agent.once()
    agent.once("--dry-run")
    assert audit.writes() == []
