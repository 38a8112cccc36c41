"""ResourceSync documents."""
import yaml

from support.host import ROOT

SINKER = "sinker.influxdata.io/v1alpha1"


def container_crd():
    return yaml.safe_load((ROOT / "examples/sinker-container-crd.yaml").read_text())


def end(manifest, **cluster):
    """The end of a sync that is this object. `cluster` says where it is, unless it is local."""
    reference = {"apiVersion": manifest["apiVersion"], "kind": manifest["kind"],
                 "name": manifest["metadata"]["name"]}
    return {"resourceRef": reference, **({"cluster": cluster} if cluster else {})}


def resource_sync(make, name, source, target, *mappings):
    """An end is a manifest or an end(). A mapping is (from, to), where None leaves a path out."""
    spec = {role: value if "resourceRef" in value else end(value)
            for role, value in (("source", source), ("target", target))}
    if mappings:
        spec["mappings"] = [
            {key: path for key, path in zip(("fromFieldPath", "toFieldPath"), pair)
             if path is not None} for pair in mappings]
    return make.object(SINKER, "ResourceSync", name, spec=spec)
