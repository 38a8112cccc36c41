"""A Flux repository, as it stands."""
import contextlib
import signal

import pytest

from support.flux import git_repository, kustomization
from support.git_http import GitHttpServer, basic
from support.manifests import annotated
from support.repository import Repository, write_files

SWITCH = "kustomize.toolkit.fluxcd.io/"


@pytest.fixture
def root(agent):
    agent.settings["expand"] = True
    return agent.app


def states(agent):
    return {app["name"]: app["state"] for app in agent.status()["apps"]}


def bootstrap(make):
    controller = make.deployment("source-controller")
    controller["metadata"]["labels"] = {"app.kubernetes.io/part-of": "flux"}
    return {"app/flux-system/gotk-components.yaml": controller,
            "app/flux-system/gotk-sync.yaml": [
                git_repository("flux-system", "ssh://git@127.0.0.1:1/fleet"),
                kustomization("flux-system", "./app")]}


def test_children_nest_and_keep_their_order(agent, root, repo, make, kube):
    repo.commit({
        **bootstrap(make),
        "app/all.yaml": [kustomization("apps", "./apps", dependsOn=[{"name": "base"}]),
                         kustomization("base", "./base")],
        "base/site.yaml": make.config_map("site", COLOUR="red"),
        "base/notes.json": "{}", "base/draft.yaml": "not: [yaml", ".sourceignore": "draft.*\n",
        "apps/shop.yaml": kustomization("shop", "./shop", make.namespace, postBuild={
            "substituteFrom": [{"kind": "ConfigMap", "name": "site"}]}),
        "shop/deep/a.yaml": make.config_map("a", colour="${COLOUR}")})
    agent.once()
    assert kube.data("a") == {"colour": "red"} and not kube.exists("Deployment/source-controller")
    assert states(agent) == dict.fromkeys(
        [root, f"{root}/apps", f"{root}/base", f"{root}/{make.namespace}/shop"], "Synced")
    assert agent.ctl("status").output.count("controllers") == 1


def test_a_refused_field_fails_only_its_child(agent, root, repo, make, kube):
    repo.commit({
        "app/all.yaml": [kustomization("good", "good"),
                         kustomization("loop", "a", dependsOn=[{"name": "loop"}]),
                         kustomization("odd", "odd", healthCheckExprs=[{"kind": "Widget"}])],
        "good/a.yaml": make.config_map("a"), "odd/b.yaml": make.config_map("b")})
    agent.once(expect=1)
    message = agent.app_status(f"{root}/odd")["message"]
    assert f"app/all.yaml:{repo.line_of('app/all.yaml', 'healthCheckExprs')}" in message
    assert "healthCheckExprs" in message and "cycle" in agent.app_status(f"{root}/loop")["message"]
    assert kube.exists("ConfigMap/a") and not kube.exists("ConfigMap/b")


def test_a_child_follows_its_document(agent, root, repo, make, kube):
    repo.commit({"app/child.yaml": kustomization("child", "child"),
                 "app/own.yaml": make.config_map("own"), "child/a.yaml": make.config_map("a")})
    agent.start().sync()
    uid = kube.uid("ConfigMap/a")
    labels = {"commonMetadata": {"labels": {"a": "b"}}}
    repo.commit({"app/child.yaml": kustomization("child", "child", **labels)})
    agent.sync()
    assert kube.get("ConfigMap/a")["metadata"]["labels"]["a"] == "b"

    repo.commit({"app/child.yaml": "kind: ["})
    agent.sync(expect=1)
    agent.restart().sync(expect=1)
    assert not agent.findings("HeldPrune", f"{root}/child")
    kube.patch("ConfigMap/a", {"data": {"key": "drifted"}})
    agent.wait_until(lambda: kube.data("a") == {"key": "value"})

    repo.commit({"app/child.yaml": kustomization("renamed", "child", **labels)})
    agent.sync()
    assert kube.uid("ConfigMap/a") == uid

    repo.commit({"app/child.yaml": None})
    agent.sync(expect=None)
    agent.wait_finding("HeldPrune", f"{root}/renamed")
    assert kube.exists("ConfigMap/a")
    agent.ctl("prune", f"{root}/renamed", "--confirm")
    assert not kube.exists("ConfigMap/a")


def test_a_trailer_prunes_a_removed_child(agent, root, repo, make, kube):
    repo.commit({"app/child.yaml": kustomization("child", "child"),
                 "app/own.yaml": make.config_map("own"), "child/a.yaml": make.config_map("a")})
    agent.once()
    repo.commit({"app/child.yaml": None}, f"Remove the child\n\nSyncd-Prune: {root}/child")
    agent.once()
    assert not kube.exists("ConfigMap/a") and list(states(agent)) == [root]


def test_a_restart_with_children_writes_nothing(agent, root, repo, make, audit):
    repo.commit({"app/child.yaml": kustomization("child", "child"),
                 "child/a.yaml": make.config_map("a")})
    agent.once()
    audit.mark()
    agent.once()
    assert not audit.writes()


def test_a_git_repository_with_a_secret(agent, root, repo, make, kube, tmp_path):
    other = Repository(tmp_path / "served" / "other")
    commit = other.commit({"a.yaml": make.config_map("a"), "b.yaml": make.config_map("b")})
    with contextlib.closing(GitHttpServer(other.path.parent)) as server:
        server.authorization = basic("ci", "hidden-91d2")
        repo.commit({
            "app/all.yaml": [kustomization("sources", "sources"),
                             kustomization("tenant", "./", make.namespace, source="other")],
            "sources/other.yaml": [
                make.secret("login", username="ci", password="hidden-91d2"),
                git_repository("other", f"{server.url}/other", make.namespace,
                               secretRef={"name": "login"}, ignore="b.yaml")]})
        agent.start().wait_synced(commit, f"{root}/{make.namespace}/tenant")
    assert kube.names("ConfigMap") == {"a"} and "hidden-91d2" not in agent.log()

    repo.commit({"sources/other.yaml": make.secret("login", username="ci")})
    for _ in range(2):
        agent.restart().sync(expect=1)
        assert "GitRepository" in agent.app_status(f"{root}/{make.namespace}/tenant")["message"]
    assert kube.names("ConfigMap") == {"a"}


def test_a_git_repository_cannot_name_the_host(agent, root, repo, make, kube, tmp_path):
    other = Repository(tmp_path / "other")
    other.commit({"a.yaml": make.config_map("a")})
    repo.commit({"app/all.yaml": [git_repository("other", f"file://{other.path}"),
                                  kustomization("child", "./", source="other")]})
    agent.once(expect=1)
    assert "app/all.yaml" in agent.app_status(f"{root}/child")["message"]
    assert not kube.exists("ConfigMap/a")


def test_kube_config_leads_to_another_cluster(agent, root, repo, make, kube, second_cluster):
    far = second_cluster.client(make.namespace)
    far.create_namespace(make.namespace)
    flat = far.kubectl("config", "view", "--raw", "--flatten")
    kube.apply(make.secret("far", value=flat))
    repo.commit({"app/child.yaml": kustomization("child", "child", make.namespace,
                                                 kubeConfig={"secretRef": {"name": "far"}}),
                 "child/a.yaml": make.config_map("a")})
    agent.once()
    assert far.exists("ConfigMap/a") and not kube.exists("ConfigMap/a")


def test_switches_on_objects(agent, root, repo, make, kube):
    def objects(value):
        return {"app/a.yaml": [
            annotated(make.config_map("once", k=value), {SWITCH + "ssa": "IfNotPresent"}),
            annotated(make.config_map("never", k=value), {SWITCH + "reconcile": "disabled"}),
            annotated(make.config_map("kept", k=value), {SWITCH + "prune": "disabled"})]}

    repo.commit({**objects("1"), "app/own.yaml": make.config_map("own")})
    agent.once()
    repo.commit(objects("2"))
    agent.once()
    assert [kube.data(name) for name in ("once", "never", "kept")] == [{"k": "1"}, None, {"k": "2"}]
    repo.commit({"app/a.yaml": None})
    agent.once()
    assert kube.names("ConfigMap") == {"own", "kept"}


def test_a_missing_crd_says_what_to_install(agent, root, repo, make):
    agent.settings["timeout"] = "1s"
    repo.commit({"app/a.yaml": make.object("helm.toolkit.fluxcd.io/v2", "HelmRelease", "a")})
    agent.start().wait_until(lambda: "helm-controller" in agent.app_status().get("message", ""))


def test_a_cluster_moves_from_flux_untouched(agent, root, repo, make, kube, audit):
    objects = [make.deployment("web"), make.service("web"), make.config_map("a", old="1", k="2")]
    labels = {SWITCH + "name": "shop", SWITCH + "namespace": "flux-system"}
    before = [kube.apply({**item, "metadata": {**item["metadata"], "labels": labels}},
                         manager="kustomize-controller") for item in objects]
    repo.commit({**bootstrap(make), "app/shop.yaml": kustomization("shop", "./shop"),
                 "shop/all.yaml": objects})
    agent.settings["mode"] = "observe"
    audit.mark()
    agent.once(expect=None)
    assert f"{root}/shop" in states(agent) and not audit.writes()

    del agent.settings["mode"]
    agent.once()
    for old in before:
        live = kube.get(old)
        assert live["metadata"]["uid"] == old["metadata"]["uid"]
        assert live.get("spec") == old.get("spec")
        assert f"syncd/{root}/shop" in kube.managers(old)
    repo.commit({"shop/all.yaml": [*objects[:2], make.config_map("a", k="2")]})
    agent.once()
    assert kube.data("a") == {"k": "2"}


def test_a_dry_run_shows_the_children(agent, root, repo, make, kube):
    repo.commit({"app/child.yaml": kustomization("child", "child"),
                 "child/a.yaml": make.config_map("planned")})
    assert "planned" in agent.once("--dry-run", expect=1).stdout
    assert "planned" in agent.ctl("diff", expect=1).stdout
    assert not kube.exists("ConfigMap/planned")


def test_children_follow_a_reload(agent, root, repo, make, kube):
    kube.apply(make.config_map("site", COLOUR="red"))
    repo.commit({"app/child.yaml": kustomization("child", "child", make.namespace, postBuild={
                     "substituteFrom": [{"kind": "ConfigMap", "name": "site"}]}),
                 "child/a.yaml": make.config_map("a", text="${COLOUR} ${SIZE:=small}")})
    agent.start().sync()
    child = f"{root}/{make.namespace}/child"

    def reload():
        agent.write_config()
        agent.daemon.send_signal(signal.SIGHUP)

    agent.config["variables"] = {"SIZE": "large"}
    reload()
    agent.wait_until(lambda: kube.data("a") == {"text": "red large"})
    agent.config["apps"] = {}
    reload()
    agent.wait_finding("HeldPrune", child)
    assert kube.exists("ConfigMap/a")


def test_depending_on_a_parent_that_waits_covers_its_children(agent, root, repo, make, kube):
    repo.commit({
        "app/all.yaml": [kustomization("parent", "parent", wait=True),
                         kustomization("later", "later", dependsOn=[{"name": "parent"}])],
        "parent/child.yaml": kustomization("child", "child", wait=True),
        "child/web.yaml": make.deployment("web"), "later/a.yaml": make.config_map("a")})
    agent.start().wait_until(
        lambda: f"{root}/child" in agent.app_status(f"{root}/later").get("message", "")
        and kube.exists("Deployment/web"))
    assert not kube.exists("ConfigMap/a")
    kube.finish_rollout("Deployment/web")
    agent.wait_synced(app=f"{root}/later")


@pytest.mark.parametrize("running", [True, False])
def test_a_diff_foresees_other_children(agent, root, repo, make, kube, running):
    files = {f"{name}/a.yaml": make.config_map(name) for name in ("same", "edited", "gone", "deep")}
    repo.commit({**files, "app/all.yaml": [kustomization(name, name)
                                           for name in ("same", "edited", "gone")]})
    (agent.start() if running else agent).sync()
    write_files(repo.path, {
        "app/all.yaml": [kustomization("same", "same"), kustomization("new", "new"),
                         kustomization("edited", "edited", commonMetadata={"labels": {"a": "b"}})],
        "new/deep.yaml": kustomization("deep", "deep")})
    apps = agent.ctl_json("diff", "--local", repo.path, expect=1)["apps"]
    assert {app["name"]: [item["action"] for item in app["objects"]] for app in apps} == {
        root: [], f"{root}/same": [], f"{root}/edited": ["update"], f"{root}/gone": ["hold"],
        f"{root}/new": [], f"{root}/deep": ["create"]}
    assert not kube.exists("ConfigMap/deep") and len(states(agent)) == 4
