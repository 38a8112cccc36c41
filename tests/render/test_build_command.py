"""The options of `syncctl build`, and the forms that its input files may take."""
import json

import pytest

SITE = """\
resources: [base]
images:
- {name: nginx, newTag: "2"}
configMapGenerator:
- {name: c, namespace: other, envs: [a.env]}
@@ a.env
A=1
@@ base/kustomization.yaml
resources: [r.yaml]
@@ base/r.yaml
apiVersion: v1
kind: Pod
metadata:
  name: Web
spec:
  containers:
  - image: nginx
    args:
    - |
      two
      lines
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: "a:b"}}
"""


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_explain_ends_each_leaf_with_its_origin(site):
    result = site.write(SITE).build("--explain")
    assert result.objects == site.build().objects
    lines = [line.strip() for line in result.out.splitlines()]
    assert "image: nginx:2 # kustomization.yaml:3 (images), over base/r.yaml:7 (resources)" in lines
    assert 'A: "1" # a.env:1 (configMapGenerator)' in lines
    assert "- | # base/r.yaml:9 (resources)" in lines


def test_output_to_a_file_or_a_folder(site):
    site.write(SITE)
    for name in ("ours", "theirs"):
        (site.path / name).mkdir()
    assert site.build("-o", "ours").out == site.build("--output=ours/all").out == ""
    site.kustomize("-o", "theirs")
    site.kustomize("-o", "theirs/all")
    assert contents(site.path / "ours") == contents(site.path / "theirs")
    assert len(contents(site.path / "ours")) == 4


def test_a_name_cannot_lead_out_of_the_output_folder(site):
    site.write("resources: [r.yaml]\n@@ r.yaml\n{kind: A, metadata: {name: /../../x}}\n")
    (site.path / "out").mkdir()
    assert site.build("-o", "out").status == 0
    assert list(contents(site.path / "out")) == ["a__.._.._x.yaml"]


def test_output_as_json(site):
    assert json.loads(site.write(SITE).build("-o", "json").out)["items"] == site.build().objects


def test_a_failed_build_leaves_the_output_file_alone(site):
    site.write("resources: [absent]\n@@ out\nold\n").build("-o", "out").assert_refused("absent")
    assert (site.path / "out").read_text() == "old\n"


@pytest.mark.parametrize("flags", [["--reorder", "none"], ["--enable-managedby-label"]])
def test_flags_of_kustomize(site, flags):
    assert site.write(SITE).build(*flags).out == site.kustomize(*flags).out != site.build().out


@pytest.mark.parametrize("flags", [["--nope"], ["a", "b"], ["--load-restrictor", "x"], ["-o"]])
def test_bad_usage(site, flags):
    assert site.write(SITE).build(*flags).status == 2


@pytest.mark.parametrize("entry", ["../base/r.yaml", "link.yaml"])
def test_files_outside_the_folder_need_the_flag(site, entry):
    site.write(f"{SITE}@@ app/kustomization.yaml\nresources: [{entry}]\n")
    (site.path / "app/link.yaml").symlink_to("../base/r.yaml")
    site.build("app").assert_refused("base/r.yaml is outside", "LoadRestrictionsNone")
    assert len(site.build("app", "--load-restrictor=LoadRestrictionsNone").objects) == 2


def test_a_plain_folder(site):
    site.write("""
        @@ a.yml
        {kind: A, metadata: {name: a}}
        @@ deep/er/b.json
        {"kind": "A", "metadata": {"name": "b"}}
        @@ deep/dashboard.json
        {"panels": []}
        @@ deep/README.md
        Not a manifest.
        @@ .github/workflow.yaml
        on: push
        @@ app/kustomization.yaml
        {resources: [c.yaml], namePrefix: p-}
        @@ app/c.yaml
        {kind: A, metadata: {name: c}}
        @@ app/unlisted.yaml
        {kind: A, metadata: {name: unlisted}}
        """)
    (site.path / "deep/loop").symlink_to("..")
    site.build().assert_refused("no kustomization.yaml", "--plain")
    assert [item["metadata"]["name"] for item in site.build("--plain").objects] == ["a", "b", "p-c"]


@pytest.mark.parametrize("respell", [
    lambda text: text.replace("\n", "\r\n"),
    lambda text: "\ufeff" + text,
    lambda text: text.removesuffix("\n"),
    lambda text: f"# note\n\n{text}\n\n",
], ids=["CRLF", "byte-order mark", "no final newline", "blank lines"])
def test_the_spelling_of_files_does_not_count(site, respell):
    clean = site.write(SITE).build().out
    for path in [*site.path.rglob("*.yaml"), site.path / "a.env"]:
        path.write_bytes(respell(path.read_text()).encode())
    assert site.build().out == clean


def test_empty_documents_do_not_count(site):
    clean = site.write(SITE).build().out
    path = site.path / "base/r.yaml"
    path.write_text(f"---\n---\n# nothing\n---\n{path.read_text()}---\n{{}}\n---")
    assert site.build().out == clean


def test_explanations_stay_on_their_lines_after_a_line_separator(site):
    site.write("""
        resources: [r.yaml]
        @@ r.yaml
        a: "one\\u2028two\\u2029three"
        b: "a block\\nof text\\n"
        kind: A
        metadata: {name: a}
        """)
    explained = site.build("--explain")
    assert explained.objects == site.build().objects
    assert "kind: A # r.yaml:3 (resources)" in explained.out
