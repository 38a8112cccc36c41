"""Apps own leaves: sharing an object, conflicts, and taking over from an earlier deployer."""
import pytest

from support.manifests import to_yaml
from support.observe import container

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


def deploy_as_flux(kube, manifest):
    labels = {f"kustomize.toolkit.fluxcd.io/{key}": "flux-system" for key in ("name", "namespace")}
    kube.apply({**manifest, "metadata": {**manifest["metadata"], "labels": labels}},
               manager="kustomize-controller")


DEPLOYERS = {
    "client-side": lambda kube, manifest: kube.kubectl("apply", "-f-", stdin=to_yaml(manifest)),
    "server-side": lambda kube, manifest: kube.kubectl("apply", "--server-side", "-f-",
                                                       stdin=to_yaml(manifest)),
    "flux": deploy_as_flux,
    "argo": lambda kube, manifest: kube.apply(manifest, manager="argocd-controller"),
}


def variables(*names):
    return [{"name": name, "value": "1"} for name in names]


@pytest.fixture
def other(agent, name):
    return agent.add_app(f"{name}-other", "other")


@pytest.mark.parametrize("deployer", DEPLOYERS)
def test_taking_over_restarts_nothing_and_removes_nothing(agent, repo, make, kube, deployer):
    def live_variables():
        return {variable["name"] for variable in container(kube.get("Deployment/web"))["env"]}

    DEPLOYERS[deployer](kube, make.deployment("web", 3, env=variables("KEPT", "GOES", "THEIRS")))
    before = kube.get("Deployment/web")
    repo.commit({"app/web.yaml": make.deployment("web", None, env=variables("KEPT", "GOES"))})
    agent.once()
    after = kube.get("Deployment/web")
    assert (after["spec"], after["metadata"]["uid"]) == (before["spec"], before["metadata"]["uid"])
    assert LAST_APPLIED not in after["metadata"]["annotations"]
    leftovers = [finding["path"] for finding in agent.findings("Leftover")]
    assert "spec.replicas" in leftovers and any("THEIRS" in path for path in leftovers)
    assert all(path == "spec.replicas" or "THEIRS" in path for path in leftovers)

    repo.commit({"app/web.yaml": make.deployment("web", 3, env=variables("KEPT"))})
    agent.start().sync()
    assert live_variables() == {"KEPT", "THEIRS"}
    assert "THEIRS" in agent.ctl("adopt", agent.app, expect=None).stdout
    assert live_variables() == {"KEPT", "THEIRS"}
    agent.ctl("adopt", agent.app, "--confirm")
    assert live_variables() == {"KEPT"}
    assert agent.findings() == []


@pytest.mark.parametrize("deployer", DEPLOYERS)
def test_a_service_taken_over_whole_can_be_changed_and_pruned(agent, repo, make, kube, deployer):
    DEPLOYERS[deployer](kube, make.service("web"))
    address = kube.get("Service/web")["spec"]["clusterIP"]
    repo.commit({"app/web.yaml": make.service("web"), "app/a.yaml": make.config_map("a")})
    agent.once()
    assert agent.findings() == []
    repo.commit({"app/web.yaml": make.service("web", port=81)})
    agent.once()
    spec = kube.get("Service/web")["spec"]
    assert ([port["port"] for port in spec["ports"]], spec["clusterIP"]) == ([81], address)
    repo.commit({"app/web.yaml": None})
    agent.once()
    assert not kube.exists("Service/web")


@pytest.mark.parametrize("verb, manager", [("create", "kubectl-create"), ("create", "kubeadm"),
                                           ("apply", "kubectl"), ("apply", "an-operator")])
def test_one_key_of_anothers_config_map_comes_and_goes(agent, repo, make, kube, verb, manager):
    getattr(kube, verb)(make.config_map("shared", theirs="1"), manager)
    repo.commit({"app/shared.yaml": make.config_map("shared", ours="2"),
                 "app/a.yaml": make.config_map("a")})
    agent.once()
    assert kube.data("shared") == {"theirs": "1", "ours": "2"}
    repo.commit({"app/shared.yaml": None})
    agent.once()
    assert kube.data("shared") == {"theirs": "1"}
    assert kube.managers("ConfigMap/shared") == {manager}


def test_apps_share_an_object_and_the_last_one_deletes_it(agent, other, repo, make, kube, audit):
    repo.commit({"app/shared.yaml": make.config_map("shared", first="1", both="x"),
                 "other/shared.yaml": make.config_map("shared", second="2", both="x"),
                 "app/a.yaml": make.config_map("a"), "other/b.yaml": make.config_map("b")})
    agent.once()
    assert kube.data("shared") == {"first": "1", "second": "2", "both": "x"}
    audit.mark()
    agent.once()
    assert audit.writes() == []

    repo.commit({"app/shared.yaml": None})
    agent.once()
    assert kube.data("shared") == {"second": "2", "both": "x"}
    assert kube.get("ConfigMap/shared")["metadata"]["labels"] == {"syncd/managed": "true"}
    repo.commit({"other/shared.yaml": None})
    agent.once()
    assert not kube.exists("ConfigMap/shared")


def test_the_holder_keeps_a_leaf_and_the_other_names_both_lines(agent, other, repo, make, kube):
    repo.commit({"app/shared.yaml": make.config_map("shared", key="held", first="1"),
                 "other/b.yaml": make.config_map("b")})
    agent.start().sync()
    repo.commit({"other/shared.yaml": make.config_map("shared", second="2", key="wanted")})
    agent.sync(expect=1)

    assert kube.data("shared") == {"key": "held", "first": "1", "second": "2"}
    assert (agent.app_status()["state"], agent.app_status(other)["state"]) == (
        "Synced", "OutOfSync")
    (conflict,) = agent.findings("Conflict", other)
    assert conflict["path"] == "data.key"
    for file in ("app/shared.yaml", "other/shared.yaml"):
        assert f"{file}:{repo.line_of(file, 'key:')}" in conflict["message"]

    revision = repo.commit({"app/shared.yaml": make.config_map("shared", first="1")})
    agent.sync(expect=None)
    agent.wait_synced(revision, other)
    assert kube.data("shared")["key"] == "wanted"


def test_two_new_apps_that_disagree_do_not_fight(agent, other, repo, make, kube, audit):
    repo.commit({f"{folder}/shared.yaml": make.config_map("shared", key=folder)
                 for folder in ("app", "other")})
    agent.once(expect=1)
    winner = kube.data("shared")
    assert sorted(app["state"] for app in agent.status()["apps"]) == ["OutOfSync", "Synced"]
    audit.mark()
    agent.once(expect=1)
    assert (audit.writes(), kube.data("shared")) == ([], winner)


def test_an_atomic_list_has_one_owner(agent, other, repo, make, kube):
    def role(*resources):
        return make.object("rbac.authorization.k8s.io/v1", "Role", "reader", rules=[
            {"apiGroups": [""], "resources": [resource], "verbs": ["get"]}
            for resource in resources])

    repo.commit({"app/role.yaml": role("pods"), "other/b.yaml": make.config_map("b")})
    agent.once()
    repo.commit({"other/role.yaml": role("pods", "secrets")})
    agent.once(expect=1)
    assert kube.get("Role/reader")["rules"] == role("pods")["rules"]
    assert agent.findings("Conflict", other)


def test_a_release_that_the_server_refuses_is_held(agent, repo, make, kube):
    repo.commit({"app/web.yaml": make.deployment("web"), "app/a.yaml": make.config_map("a")})
    agent.once()
    kube.apply(make.object("apps/v1", "Deployment", "web", spec={"minReadySeconds": 5}),
               manager="an-operator")
    repo.commit({"app/web.yaml": None})
    agent.once(expect=1)
    assert container(kube.get("Deployment/web"))["image"] == "example.com/app:1"
    assert len(agent.findings("HeldPrune")) == 1


def test_two_apps_change_a_shared_leaf_together(agent, other, repo, make, kube):
    for value in ("one", "two"):
        repo.commit({f"{folder}/shared.yaml": make.config_map("shared", key=value)
                     for folder in ("app", "other")})
        agent.once()
        assert kube.data("shared") == {"key": value}
