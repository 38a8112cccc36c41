"""Each limit is refused by name, with little memory and processor time."""
import resource

import pytest

from support.host import SYNCCTL

OBJECT = "kind: A\nmetadata: {name: a}\n"
NEEDS_HASH = "internal.config.kubernetes.io/needsHashSuffix"
SANITIZED = SYNCCTL.exists() and b"__asan_init" in SYNCCTL.read_bytes()


def confine():
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    if not SANITIZED:  # AddressSanitizer reserves terabytes of addresses.
        resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))


def build(site, text):
    return site.write(text).build(preexec_fn=confine)


def build_manifest(site, manifest):
    return build(site, f"resources: [r.yaml]\n@@ r.yaml\n{manifest}")


def test_file_size(site):
    with open(site.path / "r.yaml", "wb") as sparse:
        sparse.truncate((64 << 20) + 1)
    build(site, "resources: [r.yaml]").assert_refused("r.yaml", "64 MiB")


@pytest.mark.parametrize("depth, status", [(200, 0), (201, 1), (1000000, 1)])
def test_nesting(site, depth, status):
    result = build_manifest(site, OBJECT + "a: " + "[" * (depth - 1) + "]" * (depth - 1))
    assert result.status == status
    assert status == 0 or "r.yaml:3:203: nesting is over the limit of 200" in result.err


def test_nesting_through_aliases(site):
    lines = [f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 300)]
    build_manifest(site, OBJECT + "a0: &a0 x\n" + "".join(lines)).assert_refused("r.yaml:", "200")


def test_alias_expansion(site):
    lines = [f"a{n}: &a{n} [{f'*a{n - 1},' * 9}]\n" for n in range(1, 40)]
    result = build_manifest(site, OBJECT + "a0: &a0 x\n" + "".join(lines))
    result.assert_refused("r.yaml:1:", "100-fold")


@pytest.mark.parametrize("levels, status", [(100, 0), (101, 1)])
def test_levels_of_kustomizations(site, levels, status):
    chain = "".join(f"@@ {n}/kustomization.yaml\nresources: [../{n + 1}]\n"
                    for n in range(2, levels))
    result = build(site, f"resources: ['2']\n{chain}"
                         f"@@ {levels}/kustomization.yaml\nresources: []\n")
    assert result.status == status
    assert status == 0 or "100/kustomization.yaml:1" in result.err and "100 levels" in result.err
    assert len(result.err.splitlines()) < 10


def test_objects_in_one_file(site):
    objects = "".join(f"kind: A\nmetadata:\n  name: a{n}\n---\n" for n in range(100001))
    build_manifest(site, objects).assert_refused("r.yaml", "100,000 objects")


def test_objects_through_doubling_bases(site):
    levels = "".join(
        f"@@ l{n}/kustomization.yaml\nresources: [../a{n}, ../b{n}]\n" + "".join(
            f"@@ {side}{n}/kustomization.yaml\nnamePrefix: {side}\nresources: [../l{n + 1}]\n"
            for side in "ab") for n in range(40))
    result = build(site, f"resources: [l0]\n{levels}"
                         f"@@ l40/kustomization.yaml\nresources: [r.yaml]\n@@ l40/r.yaml\n{OBJECT}")
    result.assert_refused("kustomization.yaml:1", "100,000 objects")


def test_copies_of_copies(site):
    copies = "- {op: copy, from: /l, path: /l/-}\n" * 60
    result = build(site, "resources: [r.yaml]\npatches: [{target: {kind: A}, path: p.yaml}]\n"
                         f"@@ p.yaml\n{copies}@@ r.yaml\n{OBJECT}l: [1]\n")
    result.assert_refused("p.yaml:", "over the limit")


def test_text_that_replacements_double(site):
    target = "{select: {kind: A}, fieldPaths: [t], options: {delimiter: '-', index: -1}}"
    replacements = f"- {{source: {{fieldPath: t}}, targets: [{target}]}}\n" * 60
    result = build(site, f"resources: [r.yaml]\nreplacements:\n{replacements}"
                         f"@@ r.yaml\n{OBJECT}t: x\n")
    result.assert_refused("kustomization.yaml:", "256 MiB")


def test_an_item_that_patches_double(site):
    service = "apiVersion: v1\nkind: Service\nmetadata: {name: a}\n"
    result = build(site, f"resources: [r.yaml]\npatches: {[{'path': 'p.yaml'}] * 60}\n"
                         f"@@ p.yaml\n{service}@@ r.yaml\n{service}"
                         "spec: {ports: [{port: 80, protocol: TCP}, {protocol: UDP}]}\n")
    result.assert_refused("r.yaml:4:", "no `port`", "1000 items")


def test_joined_annotations_cannot_grow_an_anchor(site):
    manifest = "kind: A\nmetadata:\n  name: a\n  annotations: &a {}\n  annotations: {k: v}\nb: *a\n"
    build_manifest(site, manifest).assert_refused("r.yaml:5:", "repeated")


def test_a_large_hashed_object_stays_within_bounds(site):
    patch = {"target": {"kind": "A"}, "patch": '[{"op": "add", "path": "/k", "value": 1}]'}
    hashed = OBJECT.replace("}", ", annotations: {%s: enabled}}" % NEEDS_HASH)
    assert build(site, f"resources: [r.yaml]\npatches: {[patch] * 1000}\n@@ r.yaml\n{hashed}").only
    result = build(site, f"resources: [r.yaml]\nnamespace: shop\n@@ r.yaml\n{hashed}"
                         f"list: {list(range(200000))}\n")
    assert result.status == 0, result.err


def test_many_comments_in_a_string_stay_within_bounds(site):
    text = "a:\\n    x: 1\\n" + "# one\\n # two\\n" * 20000 + "b: 1"
    result = build(site, "resources: [r.yaml]\nreplacements:\n"
                         "- {sourceValue: '2', targets: [{select: {kind: A}, fieldPaths: [t.b]}]}\n"
                         f'@@ r.yaml\n{OBJECT}t: "{text}"\n')
    assert "b: 2" in result.out
