"""Generated repositories, as {path: content}. Each has its root in the folder "site"."""
from support.manifests import Manifests

ROOT = "site"


def service_objects(name, tag=1):
    make = Manifests(None)
    deployment = make.deployment(
        name, image=f"example.com/{name}:{tag}", ports=[{"containerPort": 8080}],
        env=[{"name": "SITE", "value": "unset"}], envFrom=[{"configMapRef": {"name": name}}],
        resources={"requests": {"cpu": "100m", "memory": "64Mi"}})
    deployment["spec"]["template"]["spec"]["serviceAccountName"] = name
    objects = [deployment, make.service(name), make.config_map(name, site="edge", level="info"),
               make.object("v1", "ServiceAccount", name)]
    for manifest in objects:
        del manifest["metadata"]["namespace"]
    return objects


def base(name, tag=1):
    files = {f"{item['kind'].lower()}.yaml": item for item in service_objects(name, tag)}
    files["kustomization.yaml"] = {"resources": list(files)}
    return {f"bases/{name}/{file}": content for file, content in files.items()}


def names(objects):
    return [f"service{number}" for number in range(objects // 4)]


def replacement(source, **select):
    return {"source": {"kind": "ConfigMap", "name": source, "fieldPath": "data.site"},
            "targets": [{"select": {"kind": "Deployment", **select},
                         "fieldPaths": ["spec.template.spec.containers.*.env.[name=SITE].value"]}]}


def overlay(objects, namespace, **fields):
    return {f"{ROOT}/kustomization.yaml": {
        "namespace": namespace,
        "namePrefix": "edge-",
        "labels": [{"pairs": {"site": "edge"}}],
        "resources": [f"../bases/{name}" for name in names(objects)],
        "patches": [{"target": {"kind": "Deployment"},
                     "patch": "- {op: add, path: /spec/minReadySeconds, value: 5}"}],
        "replacements": [replacement("service0")],
        **fields}}


def services(objects, namespace="site", **fields):
    """Services of four objects, each in its own base, under one overlay."""
    files = overlay(objects, namespace, **fields)
    for name in names(objects):
        files.update(base(name))
    return files


def one_file(objects):
    return {**overlay(objects, "site", resources=["all.yaml"]), f"{ROOT}/all.yaml": [
        manifest for name in names(objects) for manifest in service_objects(name)]}


def replicas_patch(name):
    return (f"{{apiVersion: apps/v1, kind: Deployment, metadata: {{name: {name}}},"
            " spec: {replicas: 3}}")


def many_patches(objects):
    return services(objects, patches=[{"patch": replicas_patch(name)} for name in names(objects)])


def many_replacements(objects):
    return services(objects, replacements=[replacement(name, name=name) for name in names(objects)])


def many_components(objects):
    files = services(objects, components=[f"../components/{name}" for name in names(objects)])
    for name in names(objects):
        files[f"components/{name}/kustomization.yaml"] = {
            "apiVersion": "kustomize.config.k8s.io/v1alpha1", "kind": "Component",
            "patches": [{"patch": replicas_patch(name)}]}
    return files


def many_generators(objects):
    return services(objects, configMapGenerator=[
        {"name": f"{name}-extra", "literals": [f"name={name}"]} for name in names(objects)])


def large_crds(megabytes):
    """CRDs of about 250 KB each, mostly descriptions, as operators publish them."""
    field = {"type": "string", "description": "What this field means, told at length. " * 6}
    schema = {"type": "object", "properties": {f"field{number}": field for number in range(730)}}
    files = {f"crd{number}.yaml": Manifests("large").crd(f"Kind{number}", schema)
             for number in range(4 * megabytes)}
    files["kustomization.yaml"] = {"resources": list(files)}
    return {f"{ROOT}/{file}": content for file, content in files.items()}
