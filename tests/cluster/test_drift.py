"""Drift is repaired at once, and what is not drift is left in peace."""
import base64
import time

import pytest

from support.host import wait_until
from support.observe import container, file_stamps, process_figure
from support.webhook import MutatingWebhook

RBAC = "rbac.authorization.k8s.io/v1"


@pytest.fixture
def run(agent, repo, make):
    """Starts the daemon on some manifests, and a Deployment "canary" for settle()."""
    def start(*manifests):
        revision = repo.commit({"app/all.yaml": list(manifests),
                                "app/canary.yaml": make.deployment("canary")})
        agent.start().wait_synced(revision)
    return start


def replicas(kube, name="web"):
    return kube.get(f"Deployment/{name}")["spec"]["replicas"]


def scale(kube, count, manager="kubectl", name="web"):
    kube.patch(f"Deployment/{name}", {"spec": {"replicas": count}}, manager, "scale")


def settle(agent, kube):
    """Events come in order, so once a new edit is repaired, the earlier ones have been judged."""
    scale(kube, 2, name="canary")
    agent.wait_until(lambda: replicas(kube, "canary") == 1, "the canary's repair")
    agent.sync(expect=None)


def written(audit):
    return {write.name for write in audit.writes()} - {"canary"}


def autoscaler(make):
    return make.object("autoscaling/v2", "HorizontalPodAutoscaler", "web", spec={
        "maxReplicas": 9,
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}})


EDITS = {
    "edit": lambda kube: kube.patch("ConfigMap/a", {"data": {"key": "edited"}}),
    "removal": lambda kube: kube.patch("ConfigMap/a", {"data": {"key": None}}),
    "deletion": lambda kube: kube.delete("ConfigMap/a"),
    "our label": lambda kube: kube.patch(
        "ConfigMap/a", {"metadata": {"labels": None}, "data": {"key": "edited"}}),
    "managedFields": lambda kube: kube.patch(
        "ConfigMap/a", {"metadata": {"managedFields": [{}]}, "data": {"key": "edited"}}),
    "our manager's name": lambda kube: kube.patch(
        "ConfigMap/a", {"data": {"key": "edited"}}, f"syncd/{kube.namespace}"),
}


def test_every_kind_of_edit_is_repaired(run, agent, make, kube):
    run(make.config_map("a"))
    for what, edit in EDITS.items():
        edit(kube)
        agent.wait_until(lambda: kube.data("a") == {"key": "value"}, f"the repair of {what}")
        assert kube.get("ConfigMap/a")["metadata"]["labels"] == {"syncd/managed": "true"}
    agent.wait_synced()


def test_drift_made_while_stopped_is_found_at_start(agent, repo, make, kube, audit):
    repo.commit({"app/a.yaml": [make.config_map(name) for name in "abc"]})
    agent.once()
    EDITS["edit"](kube)
    kube.delete("ConfigMap/b")
    audit.mark()
    agent.once()
    assert [kube.data(name) for name in "abc"] == [{"key": "value"}] * 3
    assert written(audit) == {"a", "b"}


def test_kubectl_scale_is_undone_every_time(run, agent, make, kube):
    run(make.deployment("web", 2))
    kube.kubectl("scale", "deployment/web", "--replicas=7")
    for _ in range(4):
        agent.wait_until(lambda: replicas(kube) == 2, "the repair")
        scale(kube, 7)
    agent.wait_until(lambda: replicas(kube) == 2, "the repair")
    assert agent.findings("Contested") == []


def test_an_edit_inside_an_atomic_list_and_a_new_order_are_repaired(run, agent, make, kube):
    env = [{"name": "A", "value": "1"}, {"name": "B", "value": "$(A)"}]
    run(make.deployment("web", args=["one", "two"], env=env))
    prefix = "/spec/template/spec/containers/0"
    kube.patch("Deployment/web", [{"op": "add", "path": f"{prefix}/args/-", "value": "three"}])
    agent.wait_until(lambda: container(kube.get("Deployment/web"))["args"] == ["one", "two"])
    kube.patch("Deployment/web", [{"op": "replace", "path": f"{prefix}/env", "value": env[::-1]}])
    agent.wait_until(lambda: container(kube.get("Deployment/web"))["env"] == env, "the order")


def test_a_status_event_costs_no_request(run, agent, make, kube, audit):
    run(make.deployment("web"))
    settle(agent, kube)
    audit.mark()
    kube.finish_rollout("Deployment/web")
    settle(agent, kube)
    assert written(audit) == set()
    assert len([request for request in audit.requests() if request.name == "web"]) <= 1


def test_defaults_quantities_and_a_webhook_are_not_drift(run, agent, make, kube, audit):
    def mutate(deployment):
        image = container(deployment)["image"]
        return [{"op": "replace", "path": "/spec/template/spec/containers/0/image",
                 "value": "mirror/" + image.removeprefix("mirror/")}]

    def is_mutating():
        answer = kube.request("POST", kube.path("Deployment/x")[:-2] + "?dryRun=All", web)
        return container(answer)["image"].startswith("mirror/")

    web = make.deployment("web", ports=[{"containerPort": 80}], args=[], stdin=False,
                          resources={"limits": {"cpu": "1000m", "memory": "1024Mi"},
                                     "requests": {"cpu": 0.5}})
    binding = make.object(RBAC, "RoleBinding", "b", subjects=[{"kind": "User", "name": "u"}],
                          roleRef={"kind": "Role", "name": "r"})
    with MutatingWebhook(kube, "deployments", mutate):
        wait_until(is_mutating)
        run(web, binding, make.service("web"))
        audit.mark()
        for manifest in (web, binding):
            kube.patch(manifest, {"metadata": {"annotations": {"touched": "yes"}}})
        settle(agent, kube)
        agent.restart().sync()
        agent.ctl("diff")
    assert written(audit) == set()


@pytest.mark.parametrize("exclusive", [False, True])
def test_a_field_that_a_person_adds(run, agent, make, kube, exclusive):
    agent.settings["exclusive"] = exclusive
    run(make.config_map("a"))
    kube.patch("ConfigMap/a", {"data": {"controller": "1"}}, "an-operator")
    kube.patch("ConfigMap/a", {"data": {"person": "1"}}, "kubectl-edit")
    if exclusive:
        agent.wait_until(lambda: kube.data("a") == {"key": "value", "controller": "1"})
    else:
        assert [finding["path"] for finding in agent.wait_finding("Foreign")] == ["data.person"]
        assert "person" in kube.data("a")
    agent.wait_synced()


def test_an_ignored_leaf_keeps_its_live_value(run, agent, repo, make, kube):
    agent.settings["ignore"] = [{"paths": ["/spec/replicas"], "target": {"name": "web"}}]
    run(make.deployment("web", 2))
    assert replicas(kube) == 2
    scale(kube, 5)
    settle(agent, kube)
    repo.commit({"app/all.yaml": make.deployment("web", 2, image="app:2")})
    agent.sync()
    assert replicas(kube) == 5


def test_an_autoscaler_is_not_fought(run, agent, repo, make, kube):
    run(make.deployment("web", 2), autoscaler(make))
    scale(kube, 6, "kube-controller-manager")
    settle(agent, kube)
    repo.commit({"app/all.yaml": [make.deployment("web", 2, image="app:2"), autoscaler(make)]})
    agent.sync()
    assert replicas(kube) == 6
    assert [finding["path"] for finding in agent.findings("Yielded")] == ["spec.replicas"]


@pytest.mark.parametrize("autoscaler_in_git", [True, False])
def test_handing_replicas_to_an_autoscaler_does_not_drop_them(
        agent, repo, make, kube, autoscaler_in_git):
    repo.commit({"app/web.yaml": make.deployment("web", 4)})
    agent.once()
    if autoscaler_in_git:
        repo.commit({"app/autoscaler.yaml": autoscaler(make)})
    else:
        kube.apply(autoscaler(make))
    for tag in (1, 2):
        repo.commit({"app/web.yaml": make.deployment("web", None, image=f"app:{tag}")})
        agent.once()
        assert replicas(kube) == 4


def test_aggregated_rules_and_injected_bundles_are_yielded(run, agent, make, kube, name, cluster):
    role = make.cluster_object(RBAC, "ClusterRole", name, rules=[], aggregationRule={
        "clusterRoleSelectors": [{"matchLabels": {"part-of": name}}]})
    hook = make.cluster_object(
        "admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", name, webhooks=[{
            "name": "a.example.com", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {"url": "https://127.0.0.1:1/", "caBundle": "Cg=="}}])
    run(role, hook)
    rules = [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]
    bundle = base64.b64encode(cluster.certificate.read_bytes()).decode()
    kube.patch(role, {"rules": rules}, "clusterrole-aggregation-controller")
    kube.patch(hook, [{"op": "replace", "path": "/webhooks/0/clientConfig/caBundle",
                       "value": bundle}], "cainjector")
    settle(agent, kube)
    agent.restart().sync()
    assert kube.get(role)["rules"] == rules
    assert kube.get(hook)["webhooks"][0]["clientConfig"]["caBundle"] == bundle


def test_a_contested_leaf_is_left_until_git_changes_it(run, agent, repo, make, kube):
    run(make.config_map("a", key="ours", other="1"))
    for _ in range(3):
        agent.wait_until(lambda: kube.data("a")["key"] == "ours", "the repair")
        kube.patch("ConfigMap/a", {"data": {"key": "theirs"}}, "an-operator")
    (finding,) = agent.wait_finding("Contested")
    assert finding["path"] == "data.key" and "an-operator" in finding["message"]

    repo.commit({"app/all.yaml": make.config_map("a", key="ours", other="2")})
    agent.sync(expect=1)
    assert kube.data("a") == {"key": "theirs", "other": "2"}
    repo.commit({"app/all.yaml": make.config_map("a", key="newer", other="2")})
    agent.sync()
    assert kube.data("a")["key"] == "newer"


def test_a_hold_stands_across_commits_and_restarts_until_released(run, agent, repo, make, kube):
    leaf = ("deployment/web", "spec.replicas", "-n", kube.namespace)
    run(make.deployment("web", 2))
    agent.ctl("hold", *leaf, "--for", "2h")
    scale(kube, 7)
    settle(agent, kube)
    repo.commit({"app/all.yaml": make.deployment("web", 2, image="app:2")})
    agent.restart().sync(expect=None)
    assert (replicas(kube), container(kube.get("Deployment/web"))["image"]) == (7, "app:2")
    agent.ctl("release", *leaf)
    agent.wait_until(lambda: replicas(kube) == 2, "the repair")


def test_a_hold_expires_by_itself(run, agent, make, kube):
    run(make.deployment("web", 2))
    agent.ctl("hold", "deploy/web", "spec.replicas", "-n", kube.namespace, "--for", "1s")
    scale(kube, 7)
    agent.wait_until(lambda: replicas(kube) == 2, "the hold to expire")


def test_with_rights_in_one_namespace_only_that_one_is_watched(run, agent, make, kube, cluster):
    token = kube.token("limited")
    kube.apply(make.object(
        RBAC, "RoleBinding", "limited", roleRef={"kind": "ClusterRole", "name": "cluster-admin"},
        subjects=[{"kind": "ServiceAccount", "name": "limited"}]))
    agent.use_kubeconfig(cluster.write_kubeconfig(agent.folder / "kubeconfig", token=token))
    run(make.config_map("a"))
    EDITS["edit"](kube)
    agent.wait_until(lambda: kube.data("a") == {"key": "value"}, "the repair")


@pytest.mark.parametrize("seconds", [3, pytest.param(130, marks=pytest.mark.soak)])
def test_idle_means_only_watches_and_no_write_to_disk(run, agent, make, kube, audit, seconds):
    def bytes_written():
        return process_figure(agent.daemon.pid, "io", "write_bytes")

    agent.source["interval"] = "500ms"
    run(make.config_map("a"), make.service("web"), make.secret("s", key="value"))
    agent.sync()
    time.sleep(1)
    audit.mark()
    before = (file_stamps(agent.state), bytes_written(), agent.log())
    time.sleep(seconds)
    assert (file_stamps(agent.state), bytes_written(), agent.log()) == before
    assert [request for request in audit.requests() if request.verb != "watch"] == []


def test_an_edited_port_number_is_swapped_back(run, agent, make, kube):
    run(make.service("web", 80))
    kube.patch("Service/web", [{"op": "replace", "path": "/spec/ports/0/port", "value": 8081}],
               "kubectl-edit")
    agent.wait_until(lambda: [port["port"] for port in kube.get("Service/web")["spec"]["ports"]]
                     == [80], "the port")
    agent.sync()
    assert kube.managers("Service/web") == {f"syncd/{kube.namespace}"}


def test_replicas_return_to_git_with_the_autoscaler_gone(run, agent, repo, make, kube):
    run(make.deployment("web", 2), autoscaler(make))
    scale(kube, 5, "kube-controller-manager")
    agent.wait_finding("Yielded")
    repo.commit({"app/all.yaml": make.deployment("web", 2)})
    agent.sync()
    assert replicas(kube) == 2


def test_emptying_an_atomic_list_is_a_change(agent, repo, make, kube):
    repo.commit({"app/web.yaml": make.deployment("web", args=["--debug"])})
    agent.once()
    repo.commit({"app/web.yaml": make.deployment("web", args=[])})
    assert "--debug" in agent.ctl("diff", expect=1).stdout
    agent.once()
    assert "args" not in container(kube.get("Deployment/web"))
    agent.ctl("diff")


def test_a_hold_covers_the_removal_of_an_atomic_value(run, agent, make, kube):
    run(make.deployment("web", args=["--debug"]))
    agent.ctl("hold", "deploy/web", "spec.template.spec.containers.0.args", "--for", "1h")
    kube.patch("Deployment/web",
               [{"op": "remove", "path": "/spec/template/spec/containers/0/args"}],
               "kubectl-edit")
    settle(agent, kube)
    assert "args" not in container(kube.get("Deployment/web"))
