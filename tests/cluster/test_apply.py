"""What is sent, in what order, and what a refused commit leaves behind."""
import base64

import pytest

from support.host import free_port, wait_until
from support.manifests import annotated
from support.observe import container, is_refused
from support.webhook import webhook_configuration


def test_a_commit_with_one_invalid_object_changes_nothing(agent, repo, make, kube, audit):
    good = repo.commit({"app/a.yaml": make.config_map("a"), "app/old.yaml": make.config_map("old"),
                        "app/web.yaml": make.service("web")})
    agent.start().wait_synced(good)
    audit.mark()
    repo.commit({"app/a.yaml": make.config_map("a", key="new"), "app/old.yaml": None,
                 "app/new.yaml": make.config_map("new"),
                 "app/web.yaml": make.service("web", port=70000)})
    agent.sync(expect=1)

    assert audit.writes() == []
    status = agent.app_status()
    assert (status["state"], status["revision"]) == ("Failed", good)
    assert "web" in status["message"] and "70000" in status["message"]
    kube.patch("ConfigMap/a", {"data": {"key": "edited"}})
    agent.wait_until(lambda: kube.data("a") == {"key": "value"}, "the last good value")


def test_an_unknown_field_is_a_permanent_fault(agent, repo, make, audit):
    repo.commit({"app/web.yaml": make.deployment("web", imagePulPolicy="Always")})
    assert "imagePulPolicy" in agent.once(expect=1).stderr
    assert len([request for request in audit.requests() if request.verb == "patch"]) <= 2


def test_a_new_namespace_with_contents_and_a_crd_with_a_resource(agent, repo, make, kube, name):
    repo.commit({"app/a.yaml": make.config_map("a")})
    agent.start().wait_synced()
    inside = make.config_map("inside")
    inside["metadata"]["namespace"] = f"{name}-new"
    repo.commit({"app/a.yaml": make.config_map("a", key="new"), "app/new.yaml": [
        make.widget("w", size=1), inside, make.crd(),
        make.cluster_object("v1", "Namespace", f"{name}-new")]})
    agent.sync()
    assert kube.exists(inside) and kube.exists("Widget/w")


def test_a_new_crd_field_and_its_first_use_in_one_commit(agent, repo, make, kube):
    def files(**spec):
        schema = {"type": "object", "properties": {key: {"type": "integer"} for key in spec}}
        return {"app/a.yaml": [make.widget("w", **spec), make.crd(spec_schema=schema)]}

    repo.commit(files(size=1))
    agent.once()
    repo.commit(files(size=1, weight=2))
    agent.once()
    assert kube.get("Widget/w")["spec"] == {"size": 1, "weight": 2}


def test_an_unreachable_webhook_does_not_block_its_own_repair(agent, repo, make, kube, cluster):
    webhook = webhook_configuration("Validating", cluster, kube.namespace, free_port(), "services")
    repo.commit({"app/hook.yaml": webhook, "app/a.yaml": make.config_map("a")})
    agent.start().wait_synced()
    wait_until(lambda: is_refused(kube, make.service("probe")))

    agent.source["interval"] = "200ms"
    agent.restart()
    repo.commit({"app/a.yaml": make.config_map("a", key="new"), "app/s.yaml": make.service("web")})
    agent.wait_until(lambda: kube.data("a") == {"key": "new"}, "the other object")
    webhook["webhooks"][0]["failurePolicy"] = "Ignore"
    agent.wait_synced(repo.commit({"app/hook.yaml": webhook}))
    assert kube.exists("Service/web")


def test_a_key_removed_from_string_data_leaves_the_secret(agent, repo, make, kube):
    repo.commit({"app/s.yaml": make.secret("s", kept="one", removed="two")})
    agent.once()
    repo.commit({"app/s.yaml": make.secret("s", kept="one")})
    agent.once()
    assert kube.get("Secret/s")["data"] == {"kept": base64.b64encode(b"one").decode()}


def test_a_deployment_can_change_to_the_recreate_strategy(agent, repo, make, kube):
    web = make.deployment("web")
    repo.commit({"app/web.yaml": web})
    agent.once()
    uid = kube.uid(web)
    web["spec"]["strategy"] = {"type": "Recreate"}
    repo.commit({"app/web.yaml": web})
    agent.once()
    assert (kube.uid(web), kube.get(web)["spec"]["strategy"]) == (uid, {"type": "Recreate"})


def test_names_that_need_encoding(agent, repo, make, kube):
    role = make.object("rbac.authorization.k8s.io/v1", "Role", "system:a b?c#é")
    repo.commit({"app/role.yaml": role, "app/a.yaml": make.config_map("a")})
    agent.once()
    assert kube.exists(role)
    repo.commit({"app/role.yaml": None})
    agent.once()
    assert not kube.exists(role)


def frozen_map(make, value):
    return {**make.config_map("frozen", key=value), "immutable": True}


@pytest.mark.parametrize("switch", ["setting", "syncd/force", "kustomize.toolkit.fluxcd.io/force"])
def test_force_recreates_for_an_immutable_field(agent, repo, make, kube, switch):
    repo.commit({"app/a.yaml": frozen_map(make, "one"), "app/b.yaml": make.config_map("b")})
    agent.once()
    changed = frozen_map(make, "two")
    repo.commit({"app/a.yaml": changed})
    assert "immutable" in agent.once(expect=1).stderr
    assert kube.data("frozen") == {"key": "one"}

    if switch == "setting":
        agent.settings["force"] = True
    else:
        changed = annotated(changed, {switch: "enabled"})
    repo.commit({"app/a.yaml": changed, "app/b.yaml": make.config_map("b", key="new")})
    agent.once()
    assert kube.data("frozen") == {"key": "two"}


@pytest.mark.parametrize("annotations", [{}, {"syncd/prune": "disabled"}])
def test_a_protected_volume_claim_survives_force(agent, repo, make, kube, annotations):
    def claim(storage_class):
        return annotated(make.volume_claim("data", storageClassName=storage_class), annotations)

    agent.settings["force"] = True
    repo.commit({"app/a.yaml": claim("slow")})
    agent.once()
    repo.commit({"app/a.yaml": claim("fast")})
    agent.once(expect=1)
    assert kube.exists("PersistentVolumeClaim/data")
    assert kube.get("PersistentVolumeClaim/data")["spec"]["storageClassName"] == "slow"


@pytest.mark.parametrize("edit", [{"port": 70000}, {"clusterIP": "not-an-address"},
                                  {"clusterIP": "10.96.200.1", "port": 70000}], ids=str)
def test_force_leaves_a_service_alone_after_an_invalid_edit(agent, repo, make, kube, edit):
    agent.settings["force"] = True
    repo.commit({"app/web.yaml": make.service("web")})
    agent.once()
    before = kube.get("Service/web")
    repo.commit({"app/web.yaml": make.service("web", **edit)})
    agent.once(expect=1)
    assert kube.get("Service/web") == before


def test_suspend_stops_all_writes_until_resume_and_lasts(agent, repo, make, kube, audit):
    repo.commit({"app/a.yaml": make.config_map("a"), "app/b.yaml": make.config_map("b")})
    agent.start().wait_synced()
    agent.ctl("suspend", agent.app)
    audit.mark()
    kube.patch("ConfigMap/a", {"data": {"key": "edited"}})
    revision = repo.commit({"app/b.yaml": None})
    agent.restart().sync(expect=1)
    assert agent.app_status()["state"] == "Suspended"
    assert audit.writes() == []

    agent.ctl("resume", agent.app)
    agent.wait_synced(revision)
    assert (kube.data("a"), kube.data("b")) == ({"key": "value"}, None)


def test_a_rollback_lasts_until_a_new_commit_or_a_sync(agent, repo, make, kube):
    def commit(tag):
        return repo.commit({"app/web.yaml": make.deployment("web", image=f"app:{tag}")})

    def image():
        return container(kube.get("Deployment/web"))["image"]

    first = commit(1)
    agent.start().wait_synced(first)
    second = commit(2)
    agent.sync()
    history = agent.ctl("history", agent.app).stdout
    assert first[:7] in history and second[:7] in history

    agent.ctl("rollback", agent.app)
    agent.stop()
    agent.once(expect=None)
    assert (image(), agent.app_status()["revision"]) == ("app:1", first)
    agent.start().sync()
    assert image() == "app:2"

    agent.ctl("rollback", agent.app, first[:10])
    assert image() == "app:1"
    commit(3)
    agent.stop()
    agent.once()
    assert image() == "app:3"


def test_force_keeps_what_it_could_not_make_again(agent, repo, make, kube, name):
    agent.settings["force"] = True
    repo.commit({"app/a.yaml": frozen_map(make, "one")})
    agent.once()
    group = "admissionregistration.k8s.io/v1"
    kube.apply(make.cluster_object(group, "ValidatingAdmissionPolicy", name, spec={
        "matchConstraints": {
            "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": name}},
            "resourceRules": [{"apiGroups": [""], "apiVersions": ["v1"], "operations": ["CREATE"],
                               "resources": ["configmaps"]}]},
        "validations": [{"expression": "false"}]}))
    kube.apply(make.cluster_object(group, "ValidatingAdmissionPolicyBinding", name, spec={
        "policyName": name, "validationActions": ["Deny"]}))
    trial = f"/api/v1/namespaces/{name}/configmaps?dryRun=All"
    wait_until(lambda: kube.send("POST", trial, make.config_map("trial"))[0] == 422, "the policy")
    repo.commit({"app/a.yaml": frozen_map(make, "two")})
    agent.once(expect=1)
    assert kube.data("frozen") == {"key": "one"}


def test_force_spares_the_owner_of_a_volume_claim(agent, repo, make, kube):
    def owner(value):
        return annotated(frozen_map(make, value), {"syncd/force": "enabled"})

    repo.commit({"app/a.yaml": owner("one")})
    agent.once()
    claim = make.volume_claim("data")
    claim["metadata"]["ownerReferences"] = [{"apiVersion": "v1", "kind": "ConfigMap",
                                             "name": "frozen", "uid": kube.uid("ConfigMap/frozen")}]
    kube.create(claim)
    repo.commit({"app/a.yaml": owner("two")})
    assert "PersistentVolumeClaim" in agent.once(expect=1).stderr
    assert kube.data("frozen") == {"key": "one"}
