"""The output is kustomize's, byte for byte, and so are the refusals."""
from pathlib import Path

import pytest

from render.differential import compare_seeds
from support.host import SYNCCTL

CASES = sorted((Path(__file__).parent / "cases").glob("*.txt"))


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.stem)
def test_case(site, case):
    ours, theirs = site.write(case.read_text()).build(), site.kustomize()
    assert ours.out == theirs.out, ours.err
    refused = case.stem.startswith("refused-")
    assert (ours.status, theirs.status != 0) == (int(refused), refused), theirs.err


def test_binary_generator_inputs(site):
    (site.path / "blob").write_bytes(bytes(range(256)))
    (site.path / "nul").write_bytes(b"a\0b")
    site.write("""
        configMapGenerator: [{name: c, files: [blob, nul]}]
        secretGenerator: [{name: s, files: [blob]}]
        """)
    assert "binaryData" in site.build().out
    assert site.build().out == site.kustomize().out


def test_a_hash_of_layout_is_the_same_with_crlf_and_a_byte_order_mark(site):
    site.write((CASES[0].parent / "hash-of-another-kind.txt").read_text())
    clean = site.build().out
    manifest = site.path / "r.yaml"
    manifest.write_bytes(b"\xef\xbb\xbf" + manifest.read_bytes().replace(b"\n", b"\r\n"))
    assert site.build().out == site.kustomize().out == clean != ""


def test_a_target_pairs_the_first_name_with_the_present_namespace(site):
    """Enough objects that searches go through the indexes."""
    site.write("""
        resources: [base]
        patches:
        - target: {name: c7, namespace: shop}
          patch: '[{"op": "add", "path": "/found", "value": true}]'
        @@ base/kustomization.yaml
        resources: [inner]
        namespace: shop
        @@ base/inner/kustomization.yaml
        namePrefix: p-
        configMapGenerator: %s
        """ % [{"name": f"c{number}"} for number in range(40)])
    assert "found" in site.build().out
    assert site.build().out == site.kustomize().out


@pytest.mark.parametrize("key", ["namePrefix", "nameSuffix", "namespace"])
def test_one_base_for_many_tenants(site, key):
    """Enough objects that searches go through the indexes."""
    tenants = [f"t{number}" for number in range(20)]
    site.write(f"""
        resources: {tenants}
        patches:
        - target: {{name: web, namespace: t3}}
          patch: '[{{"op": "add", "path": "/spec/hostname", "value": "three"}}]'
        - target: {{name: t..web, labelSelector: tenant=t12}}
          patch: '[{{"op": "add", "path": "/spec/hostname", "value": "twelve"}}]'
        @@ base/kustomization.yaml
        resources: [r.yaml]
        configMapGenerator: [{{name: settings}}]
        @@ base/r.yaml
        apiVersion: v1
        kind: Pod
        metadata: {{name: web}}
        spec: {{volumes: [{{name: v, configMap: {{name: settings}}}}]}}
        """)
    for name in tenants:
        site.write(f"@@ {name}/kustomization.yaml\nresources: [../base]\n{key}: {name}\n"
                   f"commonLabels: {{tenant: {name}}}\n")
    assert site.build().out == site.kustomize().out != ""


def check_seeds(seeds, folder):
    outcomes, reports = compare_seeds(SYNCCTL, seeds, folder)
    assert not reports, "\n\n".join(reports)
    assert outcomes["rendered"] > len(seeds) / 2


@pytest.mark.parametrize("first", range(0, 200, 50))
def test_random_sites(tmp_path, first):
    check_seeds(range(first, first + 50), tmp_path)


@pytest.mark.soak
@pytest.mark.parametrize("first", range(0, 20000, 1000))
def test_many_random_sites(tmp_path, first):
    check_seeds(range(first, first + 1000), tmp_path)
