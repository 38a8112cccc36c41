"""Each row of the list of differences in docs/rendering.md, beside what kustomize does.

test_reported_faults.py has the row on field specs.
"""
import json

import pytest

POD = """
apiVersion: v1
kind: Pod
metadata: {name: a, labels: {keep: x, drop: x}, annotations: {keep: x, drop: x}}
spec:
  activeDeadlineSeconds: 9007199254740993
  containers: [{name: a, image: "nginx:1"}, {name: b, image: other}]
  volumes: [{name: v, emptyDir: {}}]
"""


def both(site, manifest=POD, **settings):
    site.write(json.dumps({"resources": ["r.yaml"], **settings}) + f"\n@@ r.yaml\n{manifest}")
    return site.build(), site.kustomize()


def replacing(path):
    target = {"select": {"kind": "Pod"}, "fieldPaths": [path], "options": {"create": True}}
    return [{"sourceValue": "new", "targets": [target]}]


def patching(**fields):
    patch = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "a"}, **fields}
    return [{"target": {"kind": "Pod"}, "patch": json.dumps(patch)}]


def images(result):
    return [container["image"] for container in result.only["spec"]["containers"]]


@pytest.mark.parametrize("path", ["spec.containers[*].image", "spec.containers.[*].image"])
def test_a_star_in_brackets_means_every_item(site, path):
    ours, theirs = both(site, replacements=replacing(path))
    assert images(ours) == ["new", "new"]
    assert theirs.status == 1 or "containers[*]" in theirs.out


def test_a_star_over_a_missing_list_does_nothing(site):
    ours, theirs = both(site, replacements=replacing("spec.initContainers.*.image"))
    assert ours.out == both(site)[0].out
    assert theirs.status == 1


def test_large_integers_stay_exact_under_a_json_patch(site):
    patch = '[{"op": "add", "path": "/spec/hostname", "value": "h"}]'
    ours, theirs = both(site, patches=[{"target": {"kind": "Pod"}, "patch": patch}])
    assert "9007199254740993" in ours.out and "9007199254740992" in theirs.out


def test_a_tag_suffix_is_appended_once(site):
    ours, theirs = both(site, images=[{"name": "nginx", "tagSuffix": "-x"}])
    assert (images(ours)[0], images(theirs)[0]) == ("nginx:1-x", "nginx:1-x-x")


@pytest.mark.parametrize("pairs", ["labels", "annotations"])
def test_null_removes_a_key_in_a_patch_with_a_target(site, pairs):
    ours, theirs = both(site, patches=patching(metadata={"name": "a", pairs: {"drop": None}}))
    assert ours.only["metadata"][pairs] == {"keep": "x"}
    assert theirs.only["metadata"][pairs]["drop"] == "null"


def test_retain_keys_is_carried_out(site):
    volume = {"name": "v", "hostPath": {"path": "/x"}}
    ours, theirs = both(site, patches=patching(spec={
        "volumes": [{**volume, "$retainKeys": ["name", "hostPath"]}]}))
    assert ours.only["spec"]["volumes"] == [volume]
    assert "$retainKeys" in theirs.out


def test_set_element_order_is_carried_out(site):
    ours, theirs = both(site, patches=patching(spec={
        "$setElementOrder/containers": [{"name": "b"}, {"name": "a"}, {"name": "c"}],
        "containers": [{"name": "c", "image": "third"}]}))
    assert images(ours) == ["other", "nginx:1", "third"] and "$" not in ours.out
    assert "$setElementOrder" in theirs.out


def test_an_alias_to_itself_is_refused(site):
    site.write(f"resources: [r.yaml]\n@@ r.yaml{POD}loop: &a [*a]\n")
    site.build().assert_refused("r.yaml:8:11:", "contains it")


@pytest.mark.parametrize("ending, place",
                         [("odd: {a:}\n", "r.yaml:9:"), ("...\nlost\n", "r.yaml:10:")])
def test_doubtful_yaml_is_refused_with_its_line(site, ending, place):
    ours, theirs = both(site, POD + ending)
    ours.assert_refused(place)
    assert theirs.status == 0


def test_a_byte_order_mark_after_a_separator_is_read(site):
    ours, theirs = both(site, POD + "---\n\ufeffkind: A\nmetadata: {name: a}\n")
    assert ours.out == theirs.out != ""


@pytest.mark.parametrize("key, kind, cause", [
    ("transformers", "Sed", "plugins are never run"),
    ("generators", "Script", "plugins are never run"),
    ("generators", "ksops", "`decryption`"),
])
def test_plugins_are_refused_by_name(site, key, kind, cause):
    site.write(f"""
        {key}: [plugin.yaml]
        @@ plugin.yaml
        apiVersion: viaduct.ai/v1
        kind: {kind}
        metadata:
          name: p
          annotations: {{config.kubernetes.io/function: "exec: {{path: ./run}}"}}
        @@ run
        #!/bin/sh
        touch ran
        """)
    (site.path / "run").chmod(0o755)
    result = site.build("--enable-alpha-plugins", "--enable-exec")
    result.assert_refused("plugin.yaml:1", kind, cause)
    assert not (site.path / "ran").exists()


HASHED = """
@@ r.yaml
apiVersion: v1
kind: Pod
metadata:
  name: a
  annotations: {internal.config.kubernetes.io/needsHashSuffix: enabled}
spec:
  containers: [{name: a, args: [x]}]
"""


@pytest.mark.parametrize("settings, ending, obstacle", [
    ({}, "first: &shared {a: b}\nsecond: *shared\n", "alias"),
    ({}, "tagged: !!str 1\n", "tag"),
    ({"patches": patching(spec={"containers": [{"name": "b"}]})}, "", "merged list"),
    ({"replacements": replacing("spec.containers.0.args")}, "", "a map or a list"),
])
def test_a_suffix_that_cannot_be_matched_is_refused(site, settings, ending, obstacle):
    site.write(json.dumps({"resources": ["r.yaml"], **settings}) + HASHED + ending)
    site.build().assert_refused("r.yaml:1:1: cannot give Pod a the suffix", obstacle)
    assert site.kustomize().only["metadata"]["name"].startswith("a-")


def test_a_repeated_key_that_a_patch_removes_is_refused(site):
    ours, theirs = both(site, POD + "twice:\ntwice: kept\n", patches=patching())
    ours.assert_refused("r.yaml:10:1:", '"twice" is repeated')
    assert theirs.only["twice"] == "kept"
