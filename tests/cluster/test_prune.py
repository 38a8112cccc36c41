"""Deletion that can be trusted: each test is a way in which agents have deleted too much."""
import shutil
import time

import pytest

from support.host import wait_until
from support.manifests import annotated


def maps(make, *names, folder="app"):
    return {f"{folder}/{name}.yaml": make.config_map(name) for name in names}


def held(agent, app=None):
    return {finding["object"] for finding in agent.findings("HeldPrune", app)}


def deletions(audit):
    return [write.name for write in audit.writes() if write.verb == "delete"]


@pytest.fixture
def installed(agent, repo, make):
    """ConfigMaps a and b are in the cluster."""
    repo.commit(maps(make, "a", "b"))
    agent.once()


def test_a_removed_file_is_pruned(installed, agent, repo, kube):
    repo.commit({"app/b.yaml": None})
    agent.once()
    assert kube.names("ConfigMap") == {"a"}
    assert agent.app_status()["objects"] == 1


def test_prune_false_keeps_everything(installed, agent, repo, kube):
    agent.settings["prune"] = False
    repo.commit({"app/b.yaml": None})
    agent.once()
    assert kube.data("b") == {"key": "value"}


def test_an_empty_render_is_held_until_confirmed(installed, agent, repo, kube, name):
    repo.commit({"app/a.yaml": "# nothing\n", "app/b.yaml": "---\n"})
    agent.once(expect=1)
    assert agent.app_status()["state"] == "OutOfSync"
    assert held(agent) == {f"ConfigMap/{name}/a", f"ConfigMap/{name}/b"}

    agent.start().wait_state("OutOfSync")
    assert f"{name}/a" in agent.ctl("prune", name, expect=None).stdout
    assert kube.names("ConfigMap") == {"a", "b"}
    agent.ctl("prune", name, "--confirm")
    assert kube.names("ConfigMap") == set()
    agent.wait_synced()


def test_a_missing_path_deletes_nothing(installed, agent, repo, audit):
    repo.git("mv", "app", "elsewhere")
    repo.commit()
    agent.once(expect=1)
    assert agent.app_status()["state"] == "Failed"
    assert deletions(audit) == []


def test_an_unreadable_git_object_deletes_nothing(installed, agent, repo, make, audit):
    repo.commit({"app/b.yaml": None, "app/deep/b.yaml": make.config_map("b")})
    tree = repo.git("rev-parse", "HEAD:app/deep")
    (repo.path / ".git/objects" / tree[:2] / tree[2:]).unlink()
    agent.once(expect=None)
    assert deletions(audit) == []
    assert agent.app_status()["revision"] != repo.head()


def test_a_failed_apply_prunes_nothing(installed, agent, repo, make, kube):
    homeless = make.config_map("c")
    homeless["metadata"]["namespace"] += "-absent"
    repo.commit({"app/b.yaml": None, "app/c.yaml": homeless})
    agent.once(expect=1)
    assert kube.exists("ConfigMap/b")


def test_with_wait_pruning_follows_health(installed, agent, repo, make, kube):
    agent.settings["wait"] = True
    revision = repo.commit({"app/b.yaml": None, "app/web.yaml": make.deployment("web")})
    agent.start().wait_until(lambda: kube.exists("Deployment/web"))
    agent.wait_state("Progressing")
    assert kube.exists("ConfigMap/b")
    kube.finish_rollout("Deployment/web")
    agent.wait_synced(revision)
    assert not kube.exists("ConfigMap/b")


@pytest.mark.parametrize("receiver_is_broken", [False, True])
def test_a_move_between_apps_keeps_the_uid(agent, repo, make, kube, name, receiver_is_broken):
    other = agent.add_app(f"{name}-other", "other")
    repo.commit({**maps(make, "a", "moved"), **maps(make, "b", folder="other")})
    agent.once()
    uid = kube.uid("ConfigMap/moved")
    move = {"app/moved.yaml": None, "other/moved.yaml": make.config_map("moved", key="new")}
    if receiver_is_broken:
        repo.commit({**move, "other/broken.yaml": "{"})
        agent.once(expect=1)
        assert kube.data("moved") == {"key": "value"}
        move = {"other/broken.yaml": None}
    repo.commit(move)
    agent.once()
    assert (kube.uid("ConfigMap/moved"), kube.data("moved")) == (uid, {"key": "new"})
    assert kube.managers("ConfigMap/moved") == {f"syncd/{other}"}

    repo.commit({"other/moved.yaml": None})
    agent.once()
    assert not kube.exists("ConfigMap/moved")


def test_renaming_an_app_keeps_the_uid(installed, agent, repo, kube, name):
    uid = kube.uid("ConfigMap/a")
    agent.config["apps"] = {f"{name}-renamed": agent.settings}
    agent.once()
    assert kube.uid("ConfigMap/a") == uid
    assert kube.managers("ConfigMap/a") == {f"syncd/{name}-renamed"}
    repo.commit({"app/b.yaml": None})
    agent.once()
    assert kube.names("ConfigMap") == {"a"}


def test_changing_an_api_version_keeps_the_uid(agent, repo, make, kube, audit):
    def autoscaler(version):
        return make.object(f"autoscaling/{version}", "HorizontalPodAutoscaler", "web", spec={
            "maxReplicas": 3,
            "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}})

    kube.install_crd(make.crd(versions=("v1", "v2")))
    for version in ("v1", "v2"):
        repo.commit({"app/a.yaml": [autoscaler(version), make.widget("w", version, size=1)]})
        agent.once()
    assert deletions(audit) == []
    assert kube.exists("Widget/w") and kube.exists("HorizontalPodAutoscaler/web")


def test_the_objects_of_an_app_no_longer_configured_are_held(installed, agent, repo, make, kube):
    gone = agent.app
    agent.config["apps"] = {}
    agent.add_app(f"{gone}-next", "next")
    repo.commit(maps(make, "c", folder="next"))
    agent.start().wait_synced()
    agent.wait_finding("HeldPrune", gone)
    assert kube.names("ConfigMap") == {"a", "b", "c"}
    agent.ctl("prune", gone, "--confirm")
    assert kube.names("ConfigMap") == {"c"}


def test_an_object_that_only_carries_our_marks_is_never_pruned(installed, agent, repo, make, kube):
    marks = kube.get("ConfigMap/a")["metadata"]
    copy = make.config_map("copy")
    copy["metadata"].update(labels=marks["labels"], annotations=marks["annotations"])
    kube.create(copy, manager="kube-controller-manager")
    repo.commit({"app/b.yaml": None})
    agent.once()
    shutil.rmtree(agent.state)
    agent.once()
    assert kube.names("ConfigMap") == {"a", "copy"}


def test_endpoints_that_copy_our_label_stay(agent, repo, make, kube, controllers, audit):
    controllers("endpoints-controller")
    repo.commit({"app/web.yaml": make.service("web"), **maps(make, "a")})
    agent.once()
    endpoints = wait_until(lambda: kube.get("Endpoints/web"))
    assert endpoints["metadata"]["labels"]["syncd/managed"] == "true"
    shutil.rmtree(agent.state)
    repo.commit({"app/a.yaml": None})
    agent.once()
    assert deletions(audit) == ["a"]


def test_an_object_that_someone_recreated_is_spared(installed, agent, repo, make, kube):
    labels = kube.get("ConfigMap/b")["metadata"]["labels"]
    kube.delete("ConfigMap/b")
    theirs = make.config_map("b", key="theirs")
    theirs["metadata"]["labels"] = labels
    kube.create(theirs)
    repo.commit({"app/b.yaml": None})
    agent.once()
    assert kube.data("b") == {"key": "theirs"}


def test_an_object_that_another_applier_claims_is_released(installed, agent, repo, make, kube):
    kube.apply(make.config_map("b", theirs="1"), manager="an-operator")
    repo.commit({"app/b.yaml": None})
    agent.once()
    assert kube.data("b") == {"theirs": "1"}
    assert kube.managers("ConfigMap/b") == {"an-operator"}


def test_two_agents_with_one_app_name_never_prune_each_other(
        installed, agent, new_agent, cluster, repo, make, kube):
    repo.commit(maps(make, "theirs", folder="other"))
    other = new_agent(cluster.kubeconfig, repo.path)
    other.add_app(agent.app, "other")
    other.once()
    shutil.rmtree(agent.state)
    agent.once()
    assert kube.names("ConfigMap") == {"a", "b", "theirs"}


def test_a_lost_ledger_is_rebuilt_and_prunes_its_own(installed, agent, repo, kube):
    uid = kube.uid("ConfigMap/a")
    shutil.rmtree(agent.state)
    repo.commit({"app/b.yaml": None})
    agent.once()
    assert (kube.names("ConfigMap"), kube.uid("ConfigMap/a")) == ({"a"}, uid)


def test_a_lost_ledger_finds_kinds_that_have_left_git(agent, repo, make, kube):
    repo.commit({**maps(make, "a"), "app/web.yaml": make.service("web")})
    agent.once()
    shutil.rmtree(agent.state)
    repo.commit({"app/web.yaml": None})
    agent.once()
    assert not kube.exists("Service/web")


def test_kinds_that_hold_data_are_held(agent, repo, make, kube, name):
    stateful_set = {**make.deployment("db"), "kind": "StatefulSet"}
    precious = [make.cluster_object("v1", "Namespace", f"{name}-extra"), make.crd(),
                make.volume_claim("data"), stateful_set]
    repo.commit({**maps(make, "a", "b"), "app/precious.yaml": precious})
    agent.once()
    owned = make.volume_claim("db-0")
    owned["metadata"]["ownerReferences"] = [
        {"apiVersion": "apps/v1", "kind": "StatefulSet", "name": "db",
         "uid": kube.uid(stateful_set)}]
    kube.create(owned, manager="kube-controller-manager")

    repo.commit({"app/precious.yaml": None, "app/b.yaml": None})
    agent.once(expect=1)
    assert [kube.exists(manifest) for manifest in precious] == [True] * 4
    assert len(held(agent)) == 4 and not kube.exists("ConfigMap/b")

    repo.commit({"app/precious.yaml": precious})
    agent.once()
    assert held(agent) == set()


@pytest.mark.parametrize("total, removed, is_held", [(24, 13, True), (24, 12, False),
                                                     (10, 9, False)])
def test_more_than_half_of_a_large_app_is_held(agent, repo, make, kube, total, removed, is_held):
    manifests = [make.config_map(f"m{number}") for number in range(total)]
    repo.commit({"app/all.yaml": manifests})
    agent.once()
    repo.commit({"app/all.yaml": manifests[removed:]})
    agent.once(expect=int(is_held))
    assert len(kube.names("ConfigMap")) == (total if is_held else total - removed)


def test_a_trailer_confirms_only_what_its_commit_lacks(agent, repo, make, kube, name):
    repo.commit({**maps(make, "a"), **{f"app/{claim}.yaml": make.volume_claim(claim)
                                       for claim in ("first", "second")}})
    agent.once()
    repo.commit({"app/first.yaml": None}, f"Drop a volume\n\nSyncd-Prune: {name}")
    repo.commit({"app/second.yaml": None}, f"Drop another\n\nSyncd-Prune: {name}-other")
    agent.once(expect=1)
    assert not kube.exists("PersistentVolumeClaim/first")
    assert kube.exists("PersistentVolumeClaim/second")


def test_the_switches_on_objects(agent, repo, make, kube):
    repo.commit({**maps(make, "a"), "app/switched.yaml": [
        annotated(make.volume_claim("scratch"), {"syncd/prune": "always"}),
        annotated(make.config_map("ours"), {"syncd/prune": "disabled"}),
        annotated(make.config_map("flux"), {"kustomize.toolkit.fluxcd.io/prune": "disabled"}),
        make.config_map("by-hand")]})
    agent.once()
    kube.patch("ConfigMap/by-hand", {"metadata": {"annotations": {"syncd/prune": "disabled"}}})
    repo.commit({"app/switched.yaml": None})
    agent.once()
    assert not kube.exists("PersistentVolumeClaim/scratch")
    assert [kube.data(kept) for kept in ("ours", "flux", "by-hand")] == [{"key": "value"}] * 3


@pytest.mark.parametrize("reason", ["protected", "another app's"])
def test_a_container_of_what_must_stay_is_not_deleted(agent, repo, make, kube, name, reason):
    widget = make.widget("w", size=1)
    widget["metadata"]["namespace"] = f"{name}-extra"
    containers = [make.cluster_object("v1", "Namespace", f"{name}-extra"), make.crd()]
    if reason == "protected":
        contents = {"app/w.yaml": annotated(widget, {"syncd/prune": "disabled"})}
    else:
        agent.add_app(f"{name}-other", "other", dependsOn=[{"name": name}])
        contents = {"other/w.yaml": widget}
    repo.commit({**maps(make, "a"), "app/containers.yaml": containers, **contents})
    agent.once()

    removal = {path: None for path in ("app/containers.yaml", *contents) if path.startswith("app")}
    repo.commit(removal, f"Remove it all\n\nSyncd-Prune: {name}")
    agent.start().sync(expect=None)
    agent.ctl("prune", name, "--confirm", expect=None)
    assert [kube.exists(manifest) for manifest in (*containers, widget)] == [True] * 3


def test_a_replaced_config_map_stays_until_the_rollout_ends(agent, repo, make, kube):
    def generator(value):
        return {"resources": ["web.yaml"], "configMapGenerator": [
            {"name": "settings", "namespace": kube.namespace, "literals": [f"key={value}"]}]}

    web = make.deployment("web", envFrom=[{"configMapRef": {"name": "settings"}}])
    repo.commit({"app/web.yaml": web, "app/kustomization.yaml": generator(1)})
    agent.start().wait_synced()
    kube.finish_rollout(web)
    (old,) = kube.names("ConfigMap")
    repo.commit({"app/kustomization.yaml": generator(2)})
    agent.sync()
    assert len(kube.names("ConfigMap")) == 2

    kube.finish_rollout(web)
    agent.wait_until(lambda: old not in kube.names("ConfigMap"), "the old ConfigMap to go")
    assert len(kube.names("ConfigMap")) == 1


@pytest.mark.parametrize("obstacle", ["broken render", "refused apply"])
def test_a_trailer_spares_what_is_moving(agent, repo, make, kube, name, obstacle):
    agent.add_app(f"{name}-other", "other")
    claim = make.volume_claim("data")
    repo.commit({**maps(make, "a"), "app/data.yaml": claim, **maps(make, "b", folder="other")})
    agent.once()
    uid = kube.uid(claim)
    blocker = "{" if obstacle == "broken render" else make.config_map("Not A Name")
    repo.commit({"app/data.yaml": None, "other/data.yaml": claim, "other/blocker.yaml": blocker},
                f"Move the volume\n\nSyncd-Prune: {name}")
    agent.once(expect=1)
    assert kube.exists(claim)
    repo.commit({"other/blocker.yaml": None})
    agent.once()
    assert kube.exists(claim) and kube.uid(claim) == uid


def test_a_rollback_of_a_few_additions_is_no_mass_prune(agent, repo, make, kube, name):
    repo.commit(maps(make, *(f"old{number}" for number in range(12))))
    agent.once()
    repo.commit(maps(make, *(f"new{number}" for number in range(11))))
    agent.once()
    agent.ctl("rollback", name)
    assert not kube.exists("ConfigMap/new0") and kube.exists("ConfigMap/old0")


def test_observing_an_object_does_not_make_it_ours(agent, repo, make, kube):
    account = make.object("v1", "ServiceAccount", "theirs")
    born = kube.create(account)["metadata"]["creationTimestamp"]
    wait_until(lambda: time.strftime("%FT%TZ", time.gmtime()) > born, "the next second")
    repo.commit({**maps(make, "a"), "app/account.yaml": account})
    agent.settings["mode"] = "observe"
    agent.once(expect=1)
    del agent.settings["mode"]
    agent.once()
    repo.commit({"app/account.yaml": None})
    agent.once()
    assert kube.exists(account)


def test_annotating_a_held_object_lets_it_go(agent, repo, make, kube):
    claim = make.volume_claim("data")
    revision = repo.commit({**maps(make, "a"), "app/data.yaml": claim})
    agent.start().wait_synced(revision)
    repo.commit({"app/data.yaml": None})
    agent.sync(expect=1)
    kube.patch(claim, {"metadata": {"annotations": {"syncd/prune": "always"}}})
    agent.wait_synced()
    assert not kube.exists(claim)
