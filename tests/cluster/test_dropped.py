"""Fields that the server throws away without a word."""
from support.manifests import ANYTHING

LABEL = "spec.template.metadata.labels.team"


def crd_with(make, metadata_schema):
    return make.crd(spec_schema={"type": "object", "properties": {"template": {
        "type": "object", "properties": {"metadata": metadata_schema}}}})


def labelled_widget(make):
    return make.widget("w", template={"metadata": {"labels": {"team": "a"},
                                                   "annotations": {"note": "b"}}})


def test_each_lost_leaf_is_reported_until_the_crd_is_mended(agent, repo, make, kube, audit, name):
    kube.install_crd(crd_with(make, {"type": "object"}))
    repo.commit({"app/w.yaml": labelled_widget(make)})
    agent.start().wait_state("OutOfSync")
    lost = {finding["path"]: finding for finding in agent.findings("Dropped")}
    assert set(lost) == {LABEL, "spec.template.metadata.annotations.note"}
    assert lost[LABEL]["object"] == f"Widget/{name}/w"
    for text in (f"app/w.yaml:{repo.line_of('app/w.yaml', 'team:')}", "template.metadata",
                 "x-kubernetes-preserve-unknown-fields",
                 "+kubebuilder:pruning:PreserveUnknownFields"):
        assert text in lost[LABEL]["message"]

    audit.mark()
    agent.sync(expect=1)
    agent.restart().sync(expect=1)
    assert audit.writes() == []

    kube.apply(crd_with(make, ANYTHING))
    agent.wait_synced()
    assert kube.get("Widget/w")["spec"] == labelled_widget(make)["spec"]


def test_a_crd_mended_in_git_clears_the_finding(agent, repo, make):
    repo.commit({"app/w.yaml": labelled_widget(make),
                 "app/crd.yaml": crd_with(make, {"type": "object"})})
    agent.once(expect=1)
    revision = repo.commit({"app/crd.yaml": crd_with(make, ANYTHING)})
    agent.start().wait_synced(revision)


def test_a_field_behind_a_feature_gate_is_reported(agent, repo, make):
    web = make.deployment("web")
    web["spec"]["template"]["spec"]["hostnameOverride"] = "till"
    repo.commit({"app/web.yaml": web})
    agent.once(expect=1)
    (finding,) = agent.findings("Dropped")
    assert finding["path"] == "spec.template.spec.hostnameOverride"
    assert "feature gate" in finding["message"]


def test_nulls_status_and_zero_values_are_exempt(agent, repo, make):
    web = make.deployment("web", args=[], env=[{"name": "EMPTY", "value": ""}])
    web["metadata"].update(creationTimestamp=None, labels={})
    web["spec"]["minReadySeconds"] = 0
    web["spec"]["template"]["spec"].update(hostNetwork=False, nodeSelector={}, affinity=None)
    web["status"] = {"replicas": 3}
    repo.commit({"app/web.yaml": web})
    agent.once()
    assert agent.findings() == []
    agent.once("--dry-run")


def test_diff_and_build_warn_before_the_sync(agent, repo, make, kube):
    crd = crd_with(make, {"type": "object"})
    kube.install_crd(crd)
    repo.commit({"app/w.yaml": labelled_widget(make), "app/crd.yaml": crd,
                 "app/kustomization.yaml": "resources: [w.yaml, crd.yaml]\n"})
    for output in (agent.once("--dry-run", expect=1).output,
                   agent.ctl("build", repo.path / "app").stderr):
        assert LABEL in output and "x-kubernetes-preserve-unknown-fields" in output
    assert not kube.exists("Widget/w")


def test_a_crd_narrowed_outside_git_is_noticed(agent, repo, make, kube, audit):
    kube.install_crd(crd_with(make, ANYTHING))
    revision = repo.commit({"app/w.yaml": labelled_widget(make)})
    audit.mark()
    agent.start().wait_synced(revision)
    agent.wait_until(lambda: any(request.resource == "customresourcedefinitions"
                                 and request.verb == "watch" for request in audit.requests()),
                     "the watch on CRDs")
    kube.apply(crd_with(make, {"type": "object"}))
    agent.wait_finding("Dropped")
