"""Three faults that kustomize's users have reported."""
import pytest


def test_a_reference_to_itself_in_an_annotation_follows_the_rename(site):
    site.write("""
        resources: [r.yaml]
        namePrefix: p-
        configurations: [references.yaml]
        @@ references.yaml
        nameReference:
        - kind: Certificate
          fieldSpecs: [{kind: Certificate, path: metadata/annotations/self}]
        @@ r.yaml
        {apiVersion: a/v1, kind: Certificate, metadata: {name: c, annotations: {self: c}}}
        """)
    assert site.build().only["metadata"] == {"name": "p-c", "annotations": {"self": "p-c"}}


def replace(site, path, spec, create=False):
    return site.write(f"""
        resources: [r.yaml]
        replacements:
        - sourceValue: new
          targets:
          - select: {{kind: A}}
            options: {{create: {str(create).lower()}}}
            fieldPaths:
            - {path}
        @@ r.yaml
        {{apiVersion: v1, kind: A, metadata: {{name: a}}, spec: {spec}}}
        """).build().only["spec"]


@pytest.mark.parametrize("path, second", [
    ("spec.http.*.route.0.destination.host", "b"),
    ("spec.http[*].route[0].destination.host", "b"),
    ("spec.http.[*].route.0.destination['host']", "b"),
    ("spec.http.*.route.*.destination.host", "new"),
    ("spec.http[*].route[*].destination.host", "new"),
])
def test_a_wildcard_sets_every_item(site, path, second):
    def routes(*hosts):
        return {"route": [{"destination": {"host": host}} for host in hosts]}
    result = replace(site, path, {"http": [routes("a", "b"), routes("c")]})
    assert result == {"http": [routes("new", second), routes("new")]}


@pytest.mark.parametrize("path", [
    "spec.containers.*.env.[name=AWS_REGION].value",
    'spec.containers[*].env[?(@.name=="AWS_REGION")].value',
])
def test_create_adds_the_variable_to_each_container_that_lacks_it(site, path):
    other, region = {"name": "OTHER"}, {"name": "AWS_REGION", "value": "new"}
    containers = [{"name": "bare"}, {"env": [other]}, {"env": [{**region, "value": "old"}, other]}]
    assert replace(site, path, {"containers": containers}, create=True)["containers"] == [
        {"name": "bare", "env": [region]}, {"env": [other, region]}, {"env": [region, other]}]


def test_a_key_that_is_spelt_like_a_wildcard_wins(site):
    assert replace(site, "spec.l[*]", {"l": ["a"], "l[*]": "b"}) == {"l": ["a"], "l[*]": "new"}


def agent_configuration(create):
    return ("commonLabels:\n- {kind: Agent, group: agent.k8s.elastic.co, "
            f"path: spec/deployment/podTemplate/metadata/labels, create: {create}}}\n")


AGENT_BASE = f"""\
@@ base/kustomization.yaml
resources: [agent.yaml]
configurations: [labels.yaml]
commonLabels: {{from: base}}
@@ base/labels.yaml
{agent_configuration("false")}\
@@ base/agent.yaml
{{apiVersion: agent.k8s.elastic.co/v1alpha1, kind: Agent, metadata: {{name: a}}}}
"""


def test_an_overlay_overrules_the_field_spec_of_its_base(site):
    result = site.write("resources: [base]\nconfigurations: [labels.yaml]\n"
                        "commonLabels: {from-overlay: x}\n"
                        f"@@ labels.yaml\n{agent_configuration('true')}{AGENT_BASE}").build()
    template = result.only["spec"]["deployment"]["podTemplate"]
    assert template["metadata"]["labels"] == {"from-overlay": "x"}
    assert " labels.yaml:2:" in result.err and "base/labels.yaml:2" in result.err
    assert len(result.err) < 300
    assert "conflicting fieldspecs" in site.kustomize().err


def test_field_specs_of_equal_rank_conflict(site):
    site.write("resources: [base, other]\n@@ other/kustomization.yaml\nconfigurations: [l.yaml]\n"
               f"@@ other/l.yaml\n{agent_configuration('true')}{AGENT_BASE}")
    site.build().assert_refused("base/labels.yaml:2", "other/l.yaml:2", "conflicting field specs")
