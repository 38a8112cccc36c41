"""Errors and warnings say where, what, how the build got there, and what to try."""
import pytest

OBJECTS = """
@@ web.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: checkout
  namespace: shop
spec: {replicas: 1}
---
apiVersion: v1
kind: Service
metadata: {name: checkout}
spec: {ports: [{port: 80, protocol: TCP}]}
---
{apiVersion: v1, kind: Namespace, metadata: {name: shop}}
"""
PATCH = "patches: [{path: p.yaml}]\n@@ p.yaml\n"
DEPLOYMENT = ("apiVersion: apps/v1\nkind: Deployment\n"
              "metadata:\n  name: checkout\n  namespace: shop\n")
COPY = "bases: [a.yaml]\nreplacements: [{sourceValue: new, targets: "
TEXTS = "\n@@ a.yaml\n{kind: A, metadata: {name: a}, list: [{text: '{\"k\": 1}'}]}"


def build(site, text):
    return site.write(f"resources: [web.yaml]\n{text}{OBJECTS}").build()


@pytest.mark.parametrize("text, parts", [
    ("namePrefx: a", ["kustomization.yaml:2:1:", 'Did you mean "namePrefix"?']),
    ("images: [{name: a, newTag: 2}]", ["yaml:2:20:", "images.[name=a].newTag must be a string"]),
    ("patches: [{path: wbe.yaml}]",
     ["yaml:2:12: wbe.yaml does not exist", "Did you mean web.yaml?"]),
    ("replicas: [{name: chekout, count: 2}]", ["yaml:2:12:", "Did you mean", "checkout"]),
    ("bases: [.]", ["yaml:2:9: cycle"]),
    ("bases: [web.yaml]", ["Deployment shop/checkout is defined twice", "web.yaml:1"]),
    ("helmCharts: [{name: a}]", ["yaml:2:14:", "--enable-helm"]),
    (PATCH + DEPLOYMENT.replace("checkout", "chekout"),
     ["p.yaml:4:3: the patch targets Deployment shop/chekout, which no resource defines",
      "Did you mean Deployment shop/checkout (web.yaml:1)?"]),
    (PATCH + DEPLOYMENT.replace("apps/v1", "apps/v1beta1"),
     ["shop/checkout of apps/v1 (web.yaml:1)"]),
    (PATCH + DEPLOYMENT + "spec: [a]", ["p.yaml:6:1: the patch has a list", "web.yaml:6"]),
    (PATCH + "a: b\n c: d", ["p.yaml:2:3: invalid YAML"]),
    ("patches:\n- target: {kind: Deployment}\n  patch: |\n    - op: test\n      path: /x\n"
     "    - op: remove\n      path: /spec/replica",
     ["kustomization.yaml:7:7:", "/spec/replica", 'Did you mean "replicas"?', "shop/checkout"]),
    ("configMapGenerator: [{name: a, envs: [e]}]\n@@ e\nA=1\n\nA=2",
     ["e:3:1: the key A is repeated"]),
])
def test_error(site, text, parts):
    result = build(site, text)
    result.assert_refused(*parts)
    assert len(result.err.splitlines()) <= 3


def test_an_error_names_the_kustomizations_that_led_to_it(site):
    result = site.write("""
        resources:
        - middle
        @@ middle/kustomization.yaml
        namePrefix: a
        resources: [../base]
        @@ base/kustomization.yaml
        resources: [r.yaml]
        @@ base/r.yaml
        kind: A
        metadata: {name: a}
        ---
        kind: A
        metadata: {nmae: b}
        """).build()
    assert result.err.splitlines() == [
        "syncctl: base/r.yaml:5:1: the object has no metadata.name",
        '  Did you mean "name" for "nmae"?',
        "  included from middle/kustomization.yaml:2",
        "  included from kustomization.yaml:2"]


@pytest.mark.parametrize("text, parts", [
    ("patches: [{target: {name: chekout}, patch: '- {op: remove, path: /a}'}]",
     ["kustomization.yaml:2:12:", "matches nothing. Did you mean"]),
    (PATCH + "{apiVersion: v1, kind: Service, metadata: {name: checkout},\n"
     "spec: {ports: [{port: 80, name: web}]}}", ["p.yaml:2:16:", "no `protocol`"]),
    ("secretGenerator: [{name: a, envs: [e]}]\n@@ e\nA='1'\nB=2 # two\nC=3 \nD=4\rE=5",
     ["e:1:1: the value keeps its quotes", "e:2:1:", "e:3:1:", "e:4:1:"]),
    ("configMapGenerator: [{name: a, envs: [e]}]\n@@ e\n# Old Mac\rA=1\r",
     ["e:1:1: the comment goes on after a carriage return"]),
    ("namespace: edge", ["kustomization.yaml:2:1:", "renames the Namespace shop (web.yaml:13)"]),
    ("patchesStrategicMerge: [p.yaml]\n@@ p.yaml\n" + DEPLOYMENT + "  labels: {a: null}",
     ["p.yaml:6:12:", 'the text "null"']),
    (COPY + "[{select: {kind: A}, fieldPaths: [list.*.text.k]}]}]" + TEXTS,
     ["kustomization.yaml:3:", "list.*.text.k is not set in A a", "must name that one string"]),
    (COPY + "[{select: {kind: A}, fieldPaths: [list.0.text.k]}]}]" + TEXTS,
     ["kustomization.yaml:3:", "list.0.text.k is not set in A a", "must be an integer"]),
    (COPY + "[{select: {kind: A}, fieldPaths: [t.k]}]}]\n@@ a.yaml\n"
     '{kind: A, metadata: {name: a}, t: "k: v\\n---\\nlost: v"}',
     ["kustomization.yaml:3:", "loses all but its first document"]),
    ("namePrefix: p-\nreplacements: [{source: {kind: Service, fieldPath: metadata}, targets:\n"
     "  [{select: {kind: Service}, fieldPaths: [spec.copy], options: {create: true}}]}]",
     ["kustomization.yaml:3:", "has kustomize's internal ones"]),
])
def test_a_surprise_is_kept_and_warned_of(site, text, parts):
    result = build(site, text)
    assert (result.status, result.out) == (0, site.kustomize().out)
    assert all(part in result.err for part in ["warning", *parts]), result.err


def test_an_ordinary_build_is_silent(site):
    result = build(site, PATCH + DEPLOYMENT + "spec: {replicas: 2}")
    assert (result.status, result.err) == (0, "")


def test_a_leaf_that_its_crd_would_drop_is_warned_of(site):
    result = site.write("""
        resources: [r.yaml]
        labels: [{pairs: {foo: x}, fields: [{kind: W, path: spec/metadata/labels, create: true}]}]
        @@ r.yaml
        {apiVersion: g.io/v1, kind: W, metadata: {name: a}, spec: {}}
        ---
        apiVersion: apiextensions.k8s.io/v1
        kind: CustomResourceDefinition
        metadata: {name: ws.g.io}
        spec:
          group: g.io
          names: {kind: W}
          versions:
          - name: v1
            schema:
              openAPIV3Schema:
                properties: {spec: {type: object, properties: {metadata: {type: object}}}}
        """).build()
    assert len(result.objects) == 2
    assert "kustomization.yaml:2:19: spec.metadata.labels.foo of W a will be dropped" in result.err
    assert "properties.spec.properties.metadata (r.yaml:13)" in result.err


@pytest.mark.parametrize("target", [
    "{select: {kind: Deployment}, fieldPaths: [spec.replicas]}",
    "{select: {kind: Deployment}, fieldPaths: [metadata.name, spec.absent]}",
    "{select: {name: checkout}, fieldPaths: [metadata.name, spec.replicas.below]}",
])
def test_no_message_quotes_a_secret(site, target):
    result = build(site, f"""bases: [s.yaml]
replacements: [{{source: {{kind: Secret, fieldPath: stringData.p}}, targets: [{target}]}}]
@@ s.yaml
{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, stringData: {{p: hunter2}}}}""")
    result.assert_refused("kustomization.yaml:3:")
    assert "hunter2" not in result.err


@pytest.mark.parametrize("text, path", [
    ("u:\\n- name: hunter2\\n  x: [1]", "u.*.x.y"),
    ('{\\"a\\": \\"b\\", \\"hunter2\\": 1, \\"hunter2\\": 2}', "a"),
])
def test_no_message_quotes_the_text_in_a_secret(site, text, path):
    target = f"{{select: {{kind: Secret}}, fieldPaths: [stringData.t.{path}]}}"
    result = build(site, f"""{COPY}[{target}]}}]
@@ a.yaml
{{apiVersion: v1, kind: Secret, metadata: {{name: s}}, stringData: {{t: "{text}"}}}}""")
    assert "it is secret" in result.err and "hunter2" not in result.err
