"""The Kustomizations of a real Flux repository, rendered by syncd and by flux."""
import base64
import json
import subprocess

import pytest
import yaml

from support.corpus import REAL_TREES, unpack
from support.host import SYNCD, direct_environment
from support.manifests import to_yaml

ARCHIVE = "bjw-s-labs--home-ops.tar.xz"
OWN_LABELS = ("kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace")


class Loader(yaml.CSafeLoader):
    """PyYAML takes a bare "=" for a special value."""


Loader.add_constructor("tag:yaml.org,2002:value", Loader.construct_scalar)


def kustomizations(root):
    for file in sorted(root.rglob("*.yaml")):
        text = file.read_text()
        for document in yaml.load_all(text, Loader) if "kustomize.toolkit" in text else []:
            path = isinstance(document, dict) and document.get("spec", {}).get("path")
            if path and document["kind"] == "Kustomization" and (root / path).is_dir():
                yield document


def comparable(objects):
    """Without Flux's labels, and with stringData folded as both tools do when they apply."""
    for item in objects:
        metadata = item["metadata"]
        for label in OWN_LABELS:
            metadata.get("labels", {}).pop(label, None)
        item["metadata"] = {key: value for key, value in metadata.items() if value}
        for key, value in item.pop("stringData", {}).items():
            item.setdefault("data", {})[key] = base64.b64encode(value.encode()).decode()
    return {(item["kind"], item["metadata"].get("namespace"), item["metadata"]["name"]): item
            for item in objects}


@pytest.mark.skipif(not (REAL_TREES / ARCHIVE).exists(), reason="the real trees are absent")
@pytest.mark.parametrize("step", [3, pytest.param(1, marks=pytest.mark.soak)])
def test_home_ops_equals_flux_build(tmp_path, step):
    root, file = unpack(ARCHIVE, tmp_path / "root"), tmp_path / "ks.yaml"
    documents = list(kustomizations(root))[::step]
    compared = 0
    for document in documents:
        document["spec"].pop("healthCheckExprs", None)  # Refused, and no part of the render.
        file.write_text(to_yaml(document))
        name = document["metadata"]["name"]
        ours, theirs = (
            subprocess.run(command, cwd=root, capture_output=True, text=True,
                           env={**direct_environment(), "KUBECONFIG": "/dev/null"})
            for command in ([SYNCD.parent / "flux_build", root, file],
                            ["flux", "build", "kustomization", name, "--dry-run",
                             "--strict-substitute", "--kustomization-file", file,
                             "--path", document["spec"]["path"]]))
        assert (ours.returncode == 0) == (theirs.returncode == 0), ours.stderr + theirs.stderr
        if ours.returncode == 0:
            expected = [item for item in yaml.load_all(theirs.stdout, Loader) if item]
            found = [json.loads(line) for line in ours.stdout.splitlines()]
            assert comparable(found) == comparable(expected), name
            compared += 1
    print(f"{compared} of {len(documents)} are equal, and both tools refuse the others")
    assert compared > len(documents) / 2
