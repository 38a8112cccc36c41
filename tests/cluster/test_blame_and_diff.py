"""Where each leaf came from, and what a sync would change."""
import pytest

from support.repository import write_files

IMAGE = "spec.template.spec.containers.[name=app].image"
OVERLAY = "app/kustomization.yaml"


def overlay(tag):
    return ("resources: [../base]\npatches:\n- path: replicas.yaml\n"
            f"images:\n- name: example.com/app\n  newTag: {tag}\n")


@pytest.fixture
def first(repo, make):
    """The first commit: a Deployment in a base, under an overlay that edits it twice."""
    return repo.commit({
        "base/kustomization.yaml": "resources: [web.yaml]\n",
        "base/web.yaml": make.deployment("web", args=["one", "two"]),
        "app/replicas.yaml": make.object("apps/v1", "Deployment", "web", spec={"replicas": 3}),
        OVERLAY: overlay("v2")})


def test_blame_gives_each_leaf_its_file_line_and_step(first, agent, repo, name):
    agent.once()
    leaves = agent.blame("deployment/web", "-n", name)
    expected = {"app": name, "revision": first, "file": OVERLAY, "step": "images",
                "managers": [f"syncd/{name}"], "value": "example.com/app:v2"}
    assert {key: leaves[IMAGE][key] for key in expected} == expected
    assert leaves[IMAGE]["line"] >= repo.line_of(OVERLAY, "images:")
    for path, file, text in [
            ("spec.replicas", "app/replicas.yaml", "replicas:"),
            ("spec.template.spec.containers.[name=app].args.1", "base/web.yaml", "two")]:
        assert (leaves[path]["file"], leaves[path]["line"]) == (file, repo.line_of(file, text))

    for kind in ("Deployment", "deployments", "deploy", "DEPLOY", "deployment.apps"):
        assert agent.blame(f"{kind}/web", "-n", name) == leaves
    for path in (IMAGE, 'spec.template.spec.containers[?(@.name=="app")].image',
                 "spec.template.spec.containers[*].image", "spec.template.spec.containers.0.image"):
        assert list(agent.blame("deploy/web", path, "-n", name)) == [IMAGE]
    assert "absent" in agent.ctl("blame", "deploy/absent", "-n", name, expect=1).stderr


def test_blame_of_a_path_tells_its_history(first, agent, repo, kube, name):
    agent.start().wait_synced(first)
    second = repo.commit({OVERLAY: overlay("v3")})
    agent.sync()
    kube.patch("Deployment/web", [{"op": "replace", "value": "other:1",
                                   "path": "/spec/template/spec/containers/0/image"}],
               "kubectl-set")

    def story():
        return agent.ctl("blame", "deploy/web", IMAGE, "-n", name).stdout

    agent.wait_until(lambda: "kubectl-set" in story(), "the overwriter's name")
    for text in (f"base/web.yaml:{repo.line_of('base/web.yaml', 'image:')}", first[:7], second[:7]):
        assert text in story()


def test_blame_follows_a_line_that_moves_without_a_write(first, agent, repo, audit, name):
    agent.once()
    before = agent.blame("deploy/web", "-n", name)["spec.replicas"]["line"]
    audit.mark()
    repo.commit({"app/replicas.yaml": "# Three\n" + (repo.path / "app/replicas.yaml").read_text()})
    agent.once()
    assert agent.blame("deploy/web", "-n", name)["spec.replicas"]["line"] == before + 1
    assert audit.writes() == []


@pytest.mark.parametrize("running", [True, False])
def test_diff_of_a_commit_a_revision_and_a_folder(first, agent, repo, audit, running):
    agent.once()
    if running:
        agent.start().sync()
    agent.ctl("diff")
    audit.mark()
    repo.commit({OVERLAY: overlay("v3")})
    output = agent.ctl("diff", expect=1).stdout
    assert all(text in output for text in (IMAGE, "app:v2", "app:v3", f"{OVERLAY}:"))
    assert "replicas" not in output and "\x1b" not in output
    assert IMAGE in str(agent.ctl_json("diff", expect=1))

    agent.ctl("diff", agent.app, "--revision", first)
    write_files(repo.path, {OVERLAY: overlay("uncommitted")})
    assert "uncommitted" in agent.ctl("diff", agent.app, "--local", repo.path, expect=1).stdout
    assert audit.writes() == []


def test_a_dry_run_shows_creations_deletions_and_holds(agent, repo, make, audit):
    repo.commit({"app/a.yaml": [make.config_map("same"), make.config_map("deleted"),
                                make.volume_claim("precious")]})
    agent.once()
    before = agent.status()
    audit.mark()
    repo.commit({"app/a.yaml": [make.config_map("same"), make.config_map("created")]})
    output = agent.once("--dry-run", expect=1).stdout
    assert all(f"/{name}" in output for name in ("created", "deleted", "precious"))
    assert "held" in output.lower() and "/same" not in output
    assert audit.writes() == [] and agent.status()["apps"] == before["apps"]


def test_observe_mode_works_with_read_only_credentials(agent, repo, make, kube, cluster, audit):
    rbac = "rbac.authorization.k8s.io/v1"
    kube.apply(make.cluster_object(rbac, "ClusterRole", kube.namespace, rules=[
        {"apiGroups": ["*"], "resources": ["*"], "verbs": ["get", "list", "watch"]}]))
    kube.apply(make.cluster_object(
        rbac, "ClusterRoleBinding", kube.namespace,
        roleRef={"kind": "ClusterRole", "name": kube.namespace},
        subjects=[{"kind": "ServiceAccount", "name": "reader", "namespace": kube.namespace}]))
    agent.use_kubeconfig(cluster.write_kubeconfig(agent.folder / "kc", token=kube.token("reader")))
    agent.settings["mode"] = "observe"
    web = make.deployment("web", resources={"limits": {"cpu": "1000m", "memory": "1024Mi"}})
    for manifest in (web, make.config_map("a")):
        kube.apply(manifest, manager="kustomize-controller")

    repo.commit({"app/web.yaml": web, "app/a.yaml": make.config_map("a")})
    agent.start().wait_synced()
    repo.commit({"app/a.yaml": make.config_map("a", key="new")})
    agent.sync(expect=1)
    assert [(finding["type"], finding["path"]) for finding in agent.findings()] == [
        ("Drift", "data.key")]
    assert "data.key" in agent.ctl("diff", expect=1).stdout
    assert audit.writes() == []
