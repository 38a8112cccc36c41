"""ResourceSync documents, run from git between live objects and clusters."""
import base64
import json

import pytest

from support.manifests import annotated
from support.observe import owned_fields
from support.syncs import SINKER, container_crd, end, resource_sync

ALLOWED = "sinker.influxdata.io/allowed-namespaces"


class Syncs:
    """The agent, with an app that expands the documents given to commit()."""

    def __init__(self, agent, repo, make):
        self.agent, self.repo, self.make = agent, repo, make
        agent.settings["expand"] = True

    def new(self, name, source, target, *mappings):
        return resource_sync(self.make, name, source, target, *mappings)

    def commit(self, *documents):
        self.repo.commit({"app/syncs.yaml": list(documents) or "",
                          "app/own.yaml": self.make.config_map("own")})

    def run(self, *documents, expect=0):
        self.commit(*documents)
        if not self.agent.daemon:
            self.agent.start()
        self.agent.sync(expect=expect)

    def app(self, name):
        return f"{self.agent.app}/sync/{self.make.namespace}/{name}"

    def wait_for_text(self, name, text):
        """Waits until the sync's message or a finding has the text; returns its status."""
        def status():
            entry = self.agent.app_status(self.app(name))
            return text in json.dumps(entry) and entry
        return self.agent.wait_until(status, text)


@pytest.fixture
def syncs(agent, repo, make):
    return Syncs(agent, repo, make)


@pytest.fixture
def remote(second_cluster, name):
    client = second_cluster.client(name)
    client.create_namespace(name)
    yield client
    second_cluster.resume()


@pytest.fixture
def far_end(kube, make, second_cluster, remote):
    """Gives the end for an object in the second cluster, which the Secret "access" leads to."""
    kube.apply(make.secret("access", value=second_cluster.kubeconfig.read_text()))
    return lambda manifest, **secret: end(manifest, namespace=make.namespace, kubeConfig={
        "secretRef": {"name": "access", "key": "value", **secret}})


def owned_leaves(live, manager):
    """The paths in the manager's managedFields."""
    def walk(fields, path):
        for key, below in fields.items():
            yield from walk(below, (*path, key)) if below else [(*path, key)]
    return {"/".join(key.removeprefix("f:") for key in path)
            for path in walk(owned_fields(live, manager), ())}


def test_remote_status_and_labels_arrive_leaf_by_leaf(syncs, agent, kube, remote, far_end, make):
    remote.install_crd(make.crd("Kustomization"))
    kube.install_crd(make.crd())
    source = make.object(f"{make.group}/v1", "Kustomization", "apps", spec={})
    source["metadata"]["labels"] = {"app.kubernetes.io/name": "shop", "tier": "edge"}
    remote.apply(source)
    remote.set_status(source, {"revision": "main@1", "inventory": {"size": 3}})
    target = make.widget("mirror", mine=True)
    target["metadata"]["labels"] = {"theirs": "stays"}
    kube.apply(target, manager="operator")

    syncs.run(syncs.new("mirror", far_end(source), target,
                        ("status", "spec"), ("metadata.labels", "metadata.labels")))
    manager = f"syncd/{syncs.app('mirror')}"
    live = kube.get(target)
    assert live["spec"] == {"mine": True, "revision": "main@1", "inventory": {"size": 3}}
    assert live["metadata"]["labels"] == {**source["metadata"]["labels"], "theirs": "stays"}
    spec_leaves = {"spec/revision", "spec/inventory/size"}
    # The server also lists the maps that it makes in schemaless content, as ".".
    assert owned_leaves(live, manager) - {"spec/.", "spec/inventory/."} == {
        *spec_leaves, "metadata/labels/app.kubernetes.io/name", "metadata/labels/tier"}

    remote.patch(source, {"metadata": {"labels": None}})
    agent.wait_until(lambda: kube.get(target)["metadata"]["labels"] == {"theirs": "stays"})
    assert owned_leaves(kube.get(target), manager) - {"spec/.", "spec/inventory/."} == spec_leaves

    leaf = agent.blame("widget/mirror")["spec.inventory.size"]
    assert (leaf["file"], leaf["line"]) == (
        "app/syncs.yaml", syncs.repo.line_of("app/syncs.yaml", "fromFieldPath: status"))
    assert f"Kustomization/{make.namespace}/apps" in leaf["step"]
    assert "status.inventory.size" in leaf["step"]


def test_every_form_of_mapping(syncs, agent, kube, make):
    kube.install_crd(container_crd())
    kube.install_crd(make.crd())
    source = kube.apply(make.config_map("source", **{"tls.crt": "pem", "image": "example.com/b"}))
    box = make.object(SINKER, "SinkerContainer", "box")
    web = make.deployment("web")
    web["spec"]["template"]["spec"]["containers"].append({"name": "side", "image": "old"})
    kube.apply(web, manager="operator")
    widget = kube.apply(make.widget("widget", size=1), manager="operator")
    syncs.commit(
        syncs.new("clone", source, make.config_map("clone")),
        syncs.new("dots", source, make.config_map("dots"), ("data['tls.crt']", "data.[ca.crt]")),
        syncs.new("out", box, make.config_map("unpacked"), ("spec", None)),
        syncs.new("in", source, box, (None, "spec")),
        syncs.new("every", source, web, ("data.image", "spec.template.spec.containers[*].image")),
        syncs.new("status", source, widget, ("data.image", "status.seen")))
    agent.once()
    assert kube.data("clone") == kube.data("unpacked") == source["data"]
    assert kube.data("dots") == {"ca.crt": "pem"}
    assert kube.get(box)["spec"]["metadata"] == {"name": "source", "namespace": make.namespace}
    containers = kube.get(web)["spec"]["template"]["spec"]["containers"]
    assert [item["image"] for item in containers] == 2 * ["example.com/b"]
    assert (kube.get(widget)["spec"], kube.get(widget)["status"]) == (
        {"size": 1}, {"seen": "example.com/b"})


def test_status_is_repaired_and_released(syncs, agent, kube, make):
    kube.install_crd(make.crd())
    source = kube.apply(make.config_map("source", a="1"))
    widget = kube.apply(make.widget("widget"), manager="operator")
    kube.set_status(widget, {"theirs": "stays"})
    syncs.run(syncs.new("status", source, widget, ("data.a", "status.a")))
    kube.patch(widget, {"status": {"a": "edited"}}, subresource="status")
    agent.wait_until(lambda: kube.get(widget)["status"] == {"theirs": "stays", "a": "1"})
    assert "status.a" in agent.blame("widget/widget")
    syncs.run()
    assert kube.get(widget)["status"] == {"theirs": "stays"}


def test_two_syncs_and_an_app_share_a_target(syncs, kube, make):
    source = kube.apply(make.config_map("source", a="1", b="2"))
    shared = make.config_map("shared", app="0")
    first, second = (syncs.new(key, source, shared, (f"data.{key}", f"data.{key}")) for key in "ab")
    syncs.run(shared, first, second)
    assert kube.data("shared") == {"app": "0", "a": "1", "b": "2"}
    syncs.run(shared, second)
    assert kube.data("shared") == {"app": "0", "b": "2"}
    assert not syncs.agent.app_status(syncs.app("a"))


@pytest.mark.parametrize("running", [True, False], ids=["running", "stopped"])
def test_removal_deletes_only_what_is_wholly_the_syncs(syncs, agent, kube, make, running):
    source = kube.apply(make.config_map("source", a="1"))
    older = kube.apply(make.config_map("older", a="0"))
    kept = annotated(syncs.new("kept", source, make.config_map("kept")),
                     {"sinker.influxdata.io/disable-target-deletion": "true"})
    syncs.commit(syncs.new("made", source, make.config_map("made")),
                 syncs.new("older", source, older), kept)
    if running:
        agent.start()
    agent.sync()
    assert kube.data("made") == kube.data("older") == kube.data("kept") == {"a": "1"}
    syncs.commit()
    agent.sync()
    assert (kube.data("made"), kube.data("older"), kube.data("kept")) == (None, {}, {"a": "1"})
    assert [app["name"] for app in agent.status()["apps"]] == [agent.app]


def test_one_write_for_a_change_and_none_for_an_unmapped_one(syncs, agent, kube, make, audit):
    source = kube.apply(make.config_map("source", a="1", other="1"))
    syncs.run(syncs.new("copy", source, make.config_map("target"), ("data.a", "data.a")))
    for edited, key, writes in (("source", "a", 1), ("target", "a", 1), ("source", "other", 0)):
        audit.mark()
        kube.patch(f"ConfigMap/{edited}", {"data": {key: f"new {edited}"}})
        agent.wait_until(lambda: kube.data("target") == {"a": "new source"})
        agent.sync()
        assert len(audit.writes()) == writes, (edited, key)
    audit.mark()
    agent.restart().sync()
    assert audit.writes() == []
    kube.delete("ConfigMap/target")
    agent.wait_until(lambda: kube.data("target") == {"a": "new source"})
    agent.stop()
    kube.patch("ConfigMap/target", {"data": {"a": "edited meanwhile"}})
    agent.once()
    assert kube.data("target") == {"a": "new source"}


def test_a_sync_with_nothing_to_set_claims_nothing(syncs, agent, kube, make):
    source, target = (kube.apply(make.config_map(name)) for name in ("source", "target"))
    syncs.run(syncs.new("copy", source, target, ("metadata.labels", "metadata.labels")))
    assert kube.get(target) == target
    kube.patch(source, {"metadata": {"labels": {"a": "b"}}})
    agent.wait_until(lambda: kube.get(target)["metadata"].get("labels") == {"a": "b"})
    kube.patch(source, {"metadata": {"labels": None}})
    agent.wait_until(lambda: kube.managers(target) == {"kubectl"})
    syncs.run()
    assert kube.data("target") == target["data"]


def test_values_arrive_unchanged(syncs, kube, make):
    kube.install_crd(make.crd())
    values = {"a": 9007199254740993, "b": 5000000000000001, "c": 0.1, "d": "\U0001F600",
              "e": "x \u2028 y", "f": "\u0085/", "g": [], "h": False}
    source = kube.create(make.widget("source", **values))
    syncs.commit(syncs.new("copy", source, make.widget("target"), ("spec", "spec")))
    syncs.agent.once()
    assert kube.get("Widget/target")["spec"] == values


def test_mapped_secret_data_shows_nowhere(syncs, agent, kube, make):
    marker = "marker-of-a-mapped-secret"
    encoded = base64.b64encode(marker.encode()).decode()
    source = kube.apply(make.secret("source", password=marker))
    plain = make.config_map("plain")
    syncs.run(
        syncs.new("clone", source, make.secret("clone")),
        syncs.new("plain", source, plain, ("data.password", "data.password")),
        syncs.new("onward", plain, make.config_map("onward")),
        syncs.new("refused", source, make.service("refused"), ("data.password", "spec.type")),
        syncs.new("unfit", source, make.config_map("unfit"),
                  ("data.password", "data"), ("data.password", "data.x")), expect=1)
    agent.wait_until(lambda: kube.data("onward") == {"password": encoded})
    assert kube.get("Secret/clone")["data"] == {"password": encoded}
    syncs.wait_for_text("refused", "spec.type")
    agent.ctl("suspend", agent.app)
    kube.patch("ConfigMap/onward", {"data": {"password": "edited"}})
    for command in (["status"], ["diff"], ["report"], ["blame", "cm/plain"],
                    ["blame", "cm/onward", "data.password"], ["blame", "secret/clone"]):
        agent.ctl(*command, expect=None)
    agent.stop()
    files = [path.read_bytes() for path in agent.state.rglob("*") if path.is_file()]
    for content in (*files, agent.log().encode(), *map(str.encode, agent.outputs)):
        assert marker.encode() not in content and encoded.encode() not in content


def test_a_missing_source_or_field_leaves_the_target_alone(syncs, agent, kube, make):
    source = make.config_map("source", a="1")
    syncs.run(syncs.new("copy", source, make.config_map("target"), ("data.a", "data.a")), expect=1)
    status = syncs.wait_for_text("copy", "does not exist")
    assert (status["state"], status["findings"][0]["type"]) == ("OutOfSync", "SourceMissing")
    assert not kube.exists("ConfigMap/target")
    kube.apply(source)
    agent.wait_synced(app=syncs.app("copy"))
    kube.patch(source, {"data": {"a": None}})
    syncs.wait_for_text("copy", "has no field data.a")
    kube.delete(source)
    syncs.wait_for_text("copy", "does not exist")
    assert kube.data("target") == {"a": "1"}


def test_a_chain_converges_and_a_cycle_is_reported(syncs, agent, kube, make, audit):
    a, b, c = (kube.apply(make.config_map(name, x=name, back=name)) for name in "abc")
    chain = [syncs.new("bc", b, c, ("data.x", "data.x")),
             syncs.new("ab", a, b, ("data.x", "data.x")),
             syncs.new("reply", c, a, ("data.back", "data.back"))]
    syncs.run(*chain)
    kube.patch(a, {"data": {"x": "new"}})
    agent.wait_until(lambda: kube.data("c")["x"] == "new")
    assert kube.data("a")["back"] == "c"

    audit.mark()
    syncs.run(*chain, syncs.new("ca", c, a, ("data.x", "data.x")), expect=1)
    for name in ("ab", "bc", "ca"):
        assert syncs.wait_for_text(name, "cycle")["state"] != "Synced"
    assert audit.writes() == []
    syncs.run(*chain)


def test_diff_and_observe_cover_mapped_leaves(syncs, agent, kube, make, audit):
    source = kube.apply(make.config_map("source", a="1"))
    target = make.config_map("target")
    syncs.run(syncs.new("copy", source, target, ("data.a", "data.a")))
    agent.ctl("diff")
    agent.ctl("suspend", agent.app)
    audit.mark()
    kube.patch(source, {"data": {"a": "changed"}})
    agent.wait_until(lambda: "changed" in agent.ctl("diff", expect=None).stdout)
    agent.stop()
    agent.ctl("resume", agent.app)
    kube.patch(source, {"data": {"a": "again"}})
    audit.mark()
    assert "again" in agent.ctl("diff", expect=1).stdout
    agent.settings["mode"] = "observe"
    agent.once(expect=1)
    assert audit.writes() == []


def test_diff_shows_what_a_commit_would_do_to_the_mappings(syncs, agent, kube, make, audit):
    source = kube.apply(make.config_map("source", a="1", b="2"))

    def copy(name, key):
        return syncs.new(name, source, make.config_map(name), (f"data.{key}", "data.x"))

    syncs.run(copy("same", "a"), copy("changed", "a"), copy("removed", "a"))
    audit.mark()
    syncs.commit(copy("same", "a"), copy("changed", "b"), copy("added", "b"))
    for arguments in ([], ["--local", syncs.repo.path]):
        objects = {item["object"].rpartition("/")[2]: item
                   for app in agent.ctl_json("diff", *arguments, expect=1)["apps"]
                   for item in app["objects"]}
        assert {name: item["action"] for name, item in objects.items()} == {
            "changed": "update", "added": "create", "removed": "delete"}
        leaf, = objects["changed"]["leaves"]
        assert (leaf["path"], leaf["live"], leaf["wanted"]) == ("data.x", "1", "2")
    assert audit.writes() == []


def test_a_renamed_sync_keeps_its_target(syncs, kube, make):
    source = kube.apply(make.config_map("source", a="1"))
    syncs.run(syncs.new("old", source, make.config_map("target")))
    uid = kube.uid("ConfigMap/target")
    syncs.run(syncs.new("new", source, make.config_map("target")))
    assert (kube.uid("ConfigMap/target"), kube.data("target")) == (uid, {"a": "1"})


def test_a_retargeted_sync_cleans_up(syncs, kube, remote, far_end, make):
    source = kube.apply(make.config_map("source", a="1"))
    for target in (make.config_map("first"), make.config_map("second"),
                   far_end(make.config_map("third"))):
        syncs.run(syncs.new("copy", source, target))
    assert (kube.data("first"), kube.data("second")) == (None, None)
    assert remote.data("third") == {"a": "1"}


def test_the_targets_of_an_unconfigured_app_are_held(syncs, agent, kube, make):
    source = kube.apply(make.config_map("source", a="1"))
    syncs.commit(syncs.new("copy", source, make.config_map("target")))
    agent.once()
    child = syncs.app("copy")
    syncs.repo.commit({"other/a.yaml": make.config_map("other")})
    agent.config["apps"] = {}
    agent.add_app("other", "other")
    agent.once(expect=1)
    assert agent.findings("HeldPrune", child) and kube.data("target") == {"a": "1"}


def test_a_service_account_bounds_both_ends(syncs, agent, kube, remote, far_end, make):
    rbac = "rbac.authorization.k8s.io/v1"
    kube.token("tenant")
    kube.apply(make.object(rbac, "Role", "tenant", rules=[
        {"apiGroups": [""], "resources": ["configmaps"], "verbs": ["*"]}]))
    kube.apply(make.object(rbac, "RoleBinding", "tenant",
                           roleRef={"kind": "Role", "name": "tenant"},
                           subjects=[{"kind": "ServiceAccount", "name": "tenant"}]))
    agent.settings.update(serviceAccountName="tenant", targetNamespace=make.namespace)
    source = kube.apply(make.config_map("source", a="1"))
    secret = kube.apply(make.secret("secret", a="1"))
    agent.add_app("trusted", "trusted", expand=True, dependsOn=[{"name": agent.app}])
    syncs.repo.commit({"trusted/a.yaml": syncs.new("far", source, far_end(make.config_map("ok")))})
    syncs.run(syncs.new("far", source, far_end(make.config_map("refused"))),
              syncs.new("allowed", source, make.config_map("allowed")),
              syncs.new("reads", secret, make.config_map("read"), ("data", "data")),
              syncs.new("named", end(source, name="local"), make.config_map("named")), expect=1)
    syncs.wait_for_text("reads", "forbidden")
    syncs.wait_for_text("named", "cannot name a cluster")
    assert kube.names("ConfigMap") == {"own", "source", "allowed"}
    assert remote.names("ConfigMap") == {"ok"}


def test_a_remote_target_across_a_restart_and_an_outage(
        syncs, agent, kube, remote, far_end, make, second_cluster):
    agent.config["clusters"]["far"] = {"kubeconfig": str(second_cluster.kubeconfig)}
    source = kube.apply(make.config_map("source", a="1"))
    theirs = remote.apply(make.config_map("theirs", a="far"))
    named = {"name": "far", "namespace": make.namespace}
    lasting = [syncs.new("local", source, make.config_map("local")),
               syncs.new("inward", end(theirs, **named), make.config_map("inward")),
               syncs.new("named", source, end(make.config_map("named"), **named))]
    forced = annotated(syncs.new("forced", source, far_end(make.config_map("forced"))),
                       {"sinker.influxdata.io/force-delete": "true"})
    syncs.run(*lasting, forced, syncs.new("gone", source, far_end(make.config_map("gone"))))
    assert remote.data("named") == remote.data("gone") == {"a": "1"}
    agent.stop()
    syncs.run(*lasting, forced)
    assert not remote.exists("ConfigMap/gone")

    second_cluster.pause()
    assert syncs.wait_for_text("inward", "SourceUnreachable")["state"] == "Synced"
    kube.patch(source, {"data": {"a": "2"}})
    agent.wait_until(lambda: kube.data("local") == {"a": "2"})
    assert kube.data("inward") == {"a": "far"}
    syncs.run(*lasting, expect=None)
    agent.wait_until(lambda: not agent.app_status(syncs.app("forced")))
    second_cluster.resume()
    agent.wait_until(lambda: remote.data("named") == {"a": "2"})


def test_a_kubeconfig_secret_is_untrusted_and_may_rotate(
        syncs, agent, kube, remote, far_end, make, second_cluster, tmp_path):
    def set_access(**options):
        path = second_cluster.write_kubeconfig(tmp_path / "kubeconfig", **options)
        kube.apply(make.secret("access", value=path.read_text()))

    source = remote.apply(make.config_map("source", a="1"))
    (tmp_path / "token").write_text(second_cluster.tokens["agent"])
    set_access(user={"exec": {"apiVersion": "client.authentication.k8s.io/v1",
                              "command": "touch", "args": [str(tmp_path / "ran")]}})
    syncs.run(syncs.new("copy", far_end(source), make.config_map("target")), expect=1)
    syncs.wait_for_text("copy", "exec is refused")
    set_access(user={"tokenFile": str(tmp_path / "token")})
    syncs.wait_for_text("copy", "tokenFile is refused")
    set_access(token="expired")
    syncs.wait_for_text("copy", "401")
    assert not (tmp_path / "ran").exists() and not kube.exists("ConfigMap/target")
    set_access()
    agent.wait_until(lambda: kube.data("target") == {"a": "1"})


def test_another_namespaces_kubeconfig_must_allow_the_whole_name(
        syncs, agent, kube, remote, far_end, make, second_cluster):
    vault = f"{make.namespace}-vault"
    kube.create_namespace(vault)
    secret = make.secret("access", value=second_cluster.kubeconfig.read_text())
    secret["metadata"]["namespace"] = vault
    kube.apply(annotated(secret, {ALLOWED: make.namespace[1:]}))
    source = remote.apply(make.config_map("source", a="1"))
    syncs.run(syncs.new("copy", far_end(source, namespace=vault), make.config_map("target")),
              expect=1)
    syncs.wait_for_text("copy", ALLOWED)
    assert not kube.exists("ConfigMap/target")
    kube.apply(annotated(secret, {ALLOWED: f"other|{make.namespace}"}))
    agent.wait_until(lambda: kube.data("target") == {"a": "1"})


def test_many_syncs_share_their_watches(syncs, agent, kube, make, audit):
    sources = [kube.apply(make.config_map(f"source{n}", a=str(n))) for n in range(30)]
    documents = [syncs.new(f"s{n}", source, make.config_map(f"target{n}"))
                 for n, source in enumerate(sources)]
    syncs.run(*documents[:-1])
    syncs.run(*documents)
    kube.patch(sources[7], {"data": {"a": "new"}})
    agent.wait_until(lambda: kube.data("target7") == {"a": "new"})
    assert kube.data("target29") == {"a": "29"}
    assert len([request for request in audit.requests() if request.verb == "watch"]) < 10


def test_a_broken_document_fails_alone_and_keeps_its_target(syncs, kube, make):
    source = kube.apply(make.config_map("source", a="1"))
    good, bad = (syncs.new(name, source, make.config_map(name)) for name in ("good", "bad"))
    syncs.run(good, bad)
    bad["spec"]["mappings"] = [{"fromFieldpath": "data"}]
    syncs.run(good, bad, expect=1)
    line = syncs.repo.line_of("app/syncs.yaml", "fromFieldpath")
    assert syncs.wait_for_text("bad", f"app/syncs.yaml:{line}:")["state"] == "Failed"
    assert syncs.agent.app_status(syncs.app("good"))["state"] == "Synced"
    assert kube.data("bad") == {"a": "1"}


def test_mappings_run_on_after_a_restart_at_a_broken_commit(syncs, agent, kube, make):
    source = kube.apply(make.config_map("source", a="1"))
    syncs.run(syncs.new("copy", source, make.config_map("target")))
    syncs.repo.commit({"app/syncs.yaml": "a: ["})
    agent.sync(expect=1)
    agent.restart()
    kube.patch(source, {"data": {"a": "2"}})
    agent.wait_until(lambda: kube.data("target") == {"a": "2"})


def test_without_expand_the_message_mentions_it(agent, repo, make):
    repo.commit({"app/sync.yaml": resource_sync(make, "copy", make.config_map("a"),
                                                make.config_map("b"))})
    assert "expand" in agent.once(expect=1).output
