"""helmCharts, with the real helm, beside the real kustomize."""
import contextlib
import json
import shutil

import pytest

from support.flux import output_of
from support.git_http import GitHttpServer
from support.host import SYNCCTL
from support.repository import write_files

TEMPLATE = """apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ .Release.Name }}
  namespace: {{ .Release.Namespace }}
data:
  values: {{ toJson .Values | quote }}
  kube: {{ .Capabilities.KubeVersion.Version }}
"""


def chart(folder):
    return {f"{folder}/Chart.yaml": {"apiVersion": "v2", "name": "web", "version": "1.0.0"},
            f"{folder}/values.yaml": {"colour": "red", "size": {"width": 1, "height": 2}},
            f"{folder}/templates/settings.yaml": TEMPLATE}


def app_with(make, **entry):
    return {"app/kustomization.yaml": {"helmCharts": [
        {"name": "web", "releaseName": "web", "namespace": make.namespace, **entry}]}}


@pytest.mark.parametrize("entry", [
    {"releaseName": "", "kubeVersion": "1.30.0"},
    {"valuesInline": {"size": {"width": 5, "height": None}, "list": [1]}},
    {"valuesInline": {"colour": "blue", "new": "yes"}, "valuesMerge": "merge"},
    {"valuesFile": "mine.yaml", "valuesInline": {"a": 1}, "valuesMerge": "replace"},
    {"valuesFile": "mine.yaml", "additionalValuesFiles": ["more.yaml"]},
])
def test_build_equals_kustomize(tmp_path, make, entry):
    write_files(tmp_path, {**chart("app/charts/web"), **app_with(make, **entry),
                           "app/mine.yaml": {"colour": "green"}, "app/more.yaml": {"more": True}})
    ours, theirs = (output_of(program, "build", "--enable-helm", tmp_path / "app",
                              XDG_CACHE_HOME=str(tmp_path / "cache"))
                    for program in (SYNCCTL, "kustomize"))
    assert ours == theirs and b"ConfigMap" in ours


def test_the_daemon_needs_the_switch(agent, repo, make, kube):
    repo.commit({**chart("app/charts/web"), **app_with(make, valuesInline={"colour": "blue"})})
    assert "helm: true" in agent.once(expect=1).output
    agent.settings["helm"] = True
    agent.once()
    assert json.loads(kube.data("web")["values"])["colour"] == "blue"


def test_helm_runs_again_only_for_its_own_inputs(agent, repo, make, kube):
    agent.settings["helm"] = True
    repo.commit({**chart("app/charts/web"), **app_with(make),
                 "app/charts/web/templates/settings.yaml": TEMPLATE + "  run: x{{ randAlpha 20 }}"})
    agent.start().sync()
    first = kube.data("web")["run"]
    files = app_with(make)
    files["app/kustomization.yaml"]["resources"] = ["other.yaml"]
    repo.commit({**files, "app/other.yaml": make.config_map("other")})
    agent.sync()
    assert kube.exists("ConfigMap/other") and kube.data("web")["run"] == first
    repo.commit({"app/charts/web/values.yaml": {"colour": "green"}})
    agent.sync()
    assert kube.data("web")["run"] != first


def test_a_pulled_chart_works_offline(agent, repo, make, kube, tmp_path):
    served = tmp_path / "served"
    write_files(tmp_path, chart("web"))
    output_of("helm", "package", tmp_path / "web", "--destination", served)
    output_of("helm", "repo", "index", served)
    agent.settings["helm"] = True
    with contextlib.closing(GitHttpServer(served)) as server:
        server.files = {f"/{file.name}": file.read_bytes() for file in served.iterdir()}
        entry = {"repo": server.url, "version": "1.0.0"}
        repo.commit(app_with(make, **entry))
        agent.once()
    shutil.rmtree(served)
    repo.commit(app_with(make, **entry, valuesInline={"colour": "blue"}))
    agent.once()
    assert json.loads(kube.data("web")["values"])["colour"] == "blue"


def test_a_commit_cannot_reach_the_host(agent, repo, make, kube, tmp_path):
    write_files(tmp_path, {"host.json": '{"const": "of-the-host"}', **chart("host-charts/web")})
    agent.settings["helm"] = True
    repo.commit(chart("app/charts/web"))
    schema = json.dumps({"$ref": f"file://{tmp_path}/host.json"})
    for files in (app_with(make, valuesFile=str(tmp_path / "host.json")),
                  app_with(make, additionalValuesFiles=["../../host.json"]),
                  app_with(make, releaseName=f"--values={tmp_path}/host.json"),
                  app_with(make, name="../../../host-charts/web"),
                  app_with(make, releaseName="", nameTemplate='{{ env "PATH" }}'),
                  app_with(make, name="other", repo=f"file://{tmp_path}")):
        repo.commit(files)
        agent.once(expect=1)
    assert not kube.exists("ConfigMap/web")
    repo.commit({**app_with(make), "app/charts/web/values.schema.json": schema})
    agent.once(expect=None)
    assert "of-the-host" not in "".join(agent.outputs)
