"""Small valid objects for one namespace, and their YAML."""
import yaml

ANYTHING = {"type": "object", "x-kubernetes-preserve-unknown-fields": True}


class PlainDumper(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True


def to_yaml(documents):
    """One manifest, or a list of them, with the keys in the order given."""
    documents = documents if isinstance(documents, list) else [documents]
    return yaml.dump_all(documents, Dumper=PlainDumper, sort_keys=False)


def annotated(manifest, annotations):
    return {**manifest, "metadata": {**manifest["metadata"], "annotations": annotations}}


class Manifests:
    def __init__(self, namespace):
        self.namespace = namespace
        self.group = f"{namespace}.example.com"

    def object(self, api_version, kind, name, **body):
        metadata = {"name": name, "namespace": self.namespace}
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}

    @staticmethod
    def cluster_object(api_version, kind, name, **body):
        return {"apiVersion": api_version, "kind": kind, "metadata": {"name": name}, **body}

    def own_namespace(self):
        return self.cluster_object("v1", "Namespace", self.namespace)

    def config_map(self, name, /, **data):
        return self.object("v1", "ConfigMap", name, data=data or {"key": "value"})

    def secret(self, name, /, **string_data):
        return self.object("v1", "Secret", name, stringData=string_data)

    def deployment(self, name, replicas=1, **container):
        """`container` adds to the one container, "app". replicas=None leaves the field out."""
        spec = {} if replicas is None else {"replicas": replicas}
        spec["selector"] = {"matchLabels": {"app": name}}
        spec["template"] = {
            "metadata": {"labels": {"app": name}},
            "spec": {"containers": [{"name": "app", "image": "example.com/app:1", **container}]}}
        return self.object("apps/v1", "Deployment", name, spec=spec)

    def service(self, name, port=80, **spec):
        return self.object("v1", "Service", name, spec={
            "selector": {"app": name}, "ports": [{"name": "http", "port": port}], **spec})

    def volume_claim(self, name, **spec):
        return self.object("v1", "PersistentVolumeClaim", name, spec={
            "accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}},
            **spec})

    def crd(self, kind="Widget", spec_schema=ANYTHING, versions=("v1",)):
        plural = f"{kind.lower()}s"
        schema = {"type": "object", "properties": {"spec": spec_schema, "status": ANYTHING}}
        return self.cluster_object(
            "apiextensions.k8s.io/v1", "CustomResourceDefinition", f"{plural}.{self.group}", spec={
                "group": self.group, "scope": "Namespaced",
                "names": {"kind": kind, "plural": plural},
                "versions": [{"name": version, "served": True, "storage": version == versions[0],
                              "subresources": {"status": {}}, "schema": {"openAPIV3Schema": schema}}
                             for version in versions]})

    def widget(self, name, /, version="v1", **spec):
        return self.object(f"{self.group}/{version}", "Widget", name, spec=spec)
