"""Seeded random bases and overlays, for comparing `syncctl build` with kustomize.

Names come from small pools, so that objects collide and refer to each other. Nothing here uses
the inputs on which the two differ by design (docs/rendering.md).
"""
import copy
import json
import random

import yaml

NAMES = ["web", "db", "api", "web-db"]
NAMESPACES = ["default", "shop", "edge"]
KEYS = ["app", "tier", "a.io/b", "k2", "k10", "Z", "_x", "on"]
IMAGES = ["nginx", "nginx:1.25", "lib/nginx:1", "reg.io:5000/app:v2", "busybox@sha256:abc",
          "redis:7@sha256:def"]
TEXTS = ["x", "blue", "web", "1", "true", "yes", "1.10", "", "a: b", "12:30", "null", "é✓", "0755",
         "one\ntwo\n", "trailing \nblank", " lead", "$(V0)", "a$$b-$(V1)", "<&>", "a.b.c", "😀",
         "long words " * 12, "2001-01-01", "- x", "it's", "#", "1e3", "tab\there"]
SPELLINGS = ["0x1F", "0o17", "0755", "1_000", "1.0", "1e3", "1234567.5", "089", "True", "~", "",
             "null", "yes", "2001-01-01", "2001-01-01T10:00:00.50+02:00", "-0.000001", "1e21", "+5"]
WORKLOADS = [("apps/v1", "Deployment"), ("apps/v1", "StatefulSet"), ("apps/v1", "DaemonSet"),
             ("batch/v1", "Job"), ("example.com/v1", "Widget")]
RBAC = "rbac.authorization.k8s.io"


class Unquoted(str):
    """Text that is written as it is, and so may be read as another type."""


class Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data):
        return True


def represent_unquoted(dumper, text):
    tag = dumper.resolve(yaml.ScalarNode, str(text), (True, False))
    return dumper.represent_scalar(tag, str(text))


Dumper.add_representer(Unquoted, represent_unquoted)


def dump(*documents):
    return yaml.dump_all(documents, Dumper=Dumper, sort_keys=False, allow_unicode=True)


def paths_of(value, prefix=()):
    """Yields the path and value of everything below `value`."""
    children = value.items() if isinstance(value, dict) else enumerate(value)
    for key, child in children:
        yield (*prefix, key), child
        if isinstance(child, (dict, list)):
            yield from paths_of(child, (*prefix, key))


class Dice(random.Random):
    def maybe(self, chance=0.5):
        return self.random() < chance

    def some(self, make, most=2, least=1):
        return [make() for _ in range(self.randint(least, most))]

    def fields(self, chance=0.5, **makers):
        return {key: make() for key, make in makers.items() if self.maybe(chance)}

    def name(self):
        return self.choice(NAMES)

    def named(self):
        return {"name": self.name()}

    def text(self):
        return self.choice(TEXTS)

    def scalar(self):
        return Unquoted(self.choice(SPELLINGS)) if self.maybe(0.3) else self.text()

    def pairs(self, make=None):
        return {self.choice(KEYS): (make or self.text)() for _ in range(self.randint(1, 3))}

    def labels(self):
        return self.pairs(lambda: self.choice(["x", "blue", "1", "true"]))


class Objects(Dice):
    def env(self):
        source = self.choice(["configMapKeyRef", "secretKeyRef", None, None])
        value = {"valueFrom": {source: self.named()}} if source else {"value": self.text()}
        return {"name": self.choice(["A", "B", "AB", "C"]), **value}

    def port(self, key):
        return {key: self.choice([53, 80, 443]),
                **self.fields(protocol=lambda: self.choice(["TCP", "UDP"]), name=self.name)}

    def container(self):
        return {**self.named(), "image": self.choice(IMAGES), **self.fields(
            env=lambda: self.some(self.env, 3), args=lambda: self.some(self.text),
            ports=lambda: self.some(lambda: self.port("containerPort"), 3),
            envFrom=lambda: [{self.choice(["configMapRef", "secretRef"]): self.named()}])}

    def volume(self):
        return {**self.named(), **self.choice([
            {"configMap": self.named()}, {"secret": {"secretName": self.name()}},
            {"emptyDir": {}}])}

    def pod(self):
        return {"containers": self.some(self.container), **self.fields(
            0.35, volumes=lambda: self.some(self.volume), serviceAccountName=self.name,
            initContainers=lambda: self.choice([None, [], [self.container()]]),
            nodeSelector=lambda: self.choice([Unquoted(""), self.labels()]))}

    def workload(self):
        template = {"spec": self.pod(), **self.fields(metadata=lambda: {"labels": self.labels()})}
        spec = {"template": template, **self.fields(
            replicas=lambda: self.choice([1, 2, "3"]), serviceName=self.name,
            selector=lambda: {"matchLabels": self.labels()}, extra=lambda: self.pairs(self.scalar))}
        return (*self.choice(WORKLOADS), {"spec": spec})

    def subject(self):
        return {"kind": self.choice(["ServiceAccount", "ServiceAccount", "User"]),
                "name": self.choice([*NAMES, "default"]),
                **self.fields(0.7, namespace=lambda: self.choice(NAMESPACES))}

    def body(self):
        role = self.choice(["Role", "ClusterRole"])
        service = {**self.named(), "namespace": self.choice(NAMESPACES)}
        return self.choice([
            ("v1", "ConfigMap", {"data": self.pairs(self.scalar)}),
            ("v1", "Secret", {"stringData": self.pairs()}),
            ("v1", "ServiceAccount", {}),
            ("v1", "Service", {"spec": {"ports": self.some(lambda: self.port("port"), 3)}}),
            ("v1", "Pod", {"spec": self.pod()}),
            ("v1", "Namespace", {}),
            (f"{RBAC}/v1", role, {"rules": [{"resourceNames": self.some(self.name)}]}),
            (f"{RBAC}/v1", role + "Binding", {
                "roleRef": {"apiGroup": RBAC, "kind": role, **self.named()},
                "subjects": self.some(self.subject)}),
            ("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration",
             {"webhooks": [{**self.named(), "clientConfig": {"service": service}}]}),
            ("autoscaling/v2", "HorizontalPodAutoscaler",
             {"spec": {"scaleTargetRef": self.named()}}),
        ])

    def object(self):
        api_version, kind, body = self.workload() if self.maybe(0.35) else self.body()
        metadata = {**self.named(), **self.fields(
            0.3, namespace=lambda: self.choice(NAMESPACES), labels=self.labels,
            annotations=lambda: self.pairs(self.scalar), finalizers=lambda: self.some(self.name))}
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}


class Site(Objects):
    """`files` maps paths to text. The kustomization to build is in the folder "top"."""

    def __init__(self, seed):
        super().__init__(seed)
        self.files = {}
        self.taken = set()
        self.variable_count = 0
        self.layer("top", depth=self.randint(0, 2))

    def is_new(self, kind, name):
        """Mostly avoids duplicates, which end a build before it has tested anything."""
        new = (kind, name) not in self.taken and (kind, "*") not in self.taken
        self.taken.add((kind, "*" if kind == "Namespace" else name))
        return new or self.maybe(0.05)

    def target(self, victim):
        chosen = {"kind": victim["kind"],
                  **self.fields(0.8, name=lambda: victim["metadata"]["name"])}
        return {**chosen, **self.fields(
            0.06, name=lambda: "web.*", namespace=lambda: self.choice(NAMESPACES),
            labelSelector=lambda: self.choice(["app", "!tier", "app=x", "app notin (blue, 1)"]))}

    def change(self, value, key=None):
        """A strategic merge patch for `value`."""
        if isinstance(value, dict):
            kept = {name: item if name in ("name", "port", "containerPort") else
                    None if self.maybe(0.12) else self.change(item, name)
                    for name, item in value.items()
                    if self.maybe(0.97 if name in ("name", "port", "containerPort") else 0.7)}
            return {**kept, **self.fields(0.1, added=lambda: {"a": self.scalar(), "b": None}),
                    **self.fields(0.06, **{"$patch": lambda: self.choice(["delete", "replace"])})}
        if isinstance(value, list):
            makers = {"containers": self.container, "env": self.env, "volumes": self.volume}
            items = [self.change(item) for item in value if self.maybe(0.7)]
            items += self.some(makers[key], 1, 0) if key in makers else []
            items += [{"$patch": "replace"}] if self.maybe(0.05) else []
            return self.sample(items, len(items))
        return value if value is None or self.maybe(0.4) else self.choice([self.scalar(), 7, "web"])

    def merge_patch(self, victim):
        head = {key: victim[key] for key in ("apiVersion", "kind")}
        body = {key: value for key, value in victim.items() if key not in (*head, "metadata")}
        metadata = {key: value for key, value in victim["metadata"].items()
                    if key in ("name", "namespace")}
        metadata.update(self.fields(0.3, labels=self.labels, annotations=self.pairs,
                                    finalizers=lambda: self.some(self.name)))
        changes = {key: self.change(value) for key, value in body.items()}
        return {**head, "metadata": metadata, **changes,
                **self.fields(0.03, **{"$patch": lambda: "delete"})}

    def place(self, victim, scalar=False):
        found = [path for path, value in paths_of(victim)
                 if len(path) > 1 and path[:2] != ("metadata", "annotations")
                 and (isinstance(value, str) if scalar else path[0] != "metadata")]
        return self.choice(found or [("metadata", "name" if scalar else "uid")])

    def json_patch(self, victim):
        def pointer():
            return "".join("/" + str(key).replace("/", "~1") for key in self.place(victim))
        value = self.choice([self.text(), 3, {"name": "web"}, Unquoted("yes")])
        return [self.choice([
            {"op": self.choice(["add", "replace", "replace"]), "path": pointer(), "value": value},
            {"op": "remove", "path": pointer()},
            {"op": self.choice(["copy", "move"]), "from": pointer(), "path": "/moved"},
            {"op": "add", "path": "/metadata/annotations/note", "value": self.text()},
            {"op": "replace", "path": "/metadata/name", "value": self.name() + "2"}])]

    def patch(self, victim):
        if self.maybe(0.3):
            write = self.choice([json.dumps, dump])
            return {"target": self.target(victim), "patch": write(self.json_patch(victim))}
        patch = self.merge_patch(victim)
        if self.maybe():
            return {"patch": dump(patch)}
        patch["metadata"]["name"] = "renamed"
        return {"target": self.target(victim), "patch": dump(patch),
                **self.fields(0.15, options=lambda: {"allowNameChange": True})}

    def field_path(self, victim, wildcards):
        steps, value = [], victim
        for key in self.place(victim, scalar=True):
            value = value[key]
            if isinstance(key, str):
                steps.append(f"[{key}]" if "." in key else key)
            elif isinstance(value, dict) and "name" in value and self.maybe(0.4):
                steps.append(f"[name={value['name']}]")
            else:
                steps.append("*" if wildcards and self.maybe() else str(key))
        return ".".join(steps)

    def replacement(self, source, victim):
        path = self.field_path(victim, wildcards=True)
        options = self.fields(0.15, delimiter=lambda: self.choice(".-:"),
                              index=lambda: self.randint(-1, 2))
        if self.maybe(0.4):
            path = self.choice(["metadata.labels.copy", "spec.made.0.x",
                                "spec.list.[name=n].value"])
            options["create"] = True
        target = {"select": self.target(victim), "fieldPaths": [path], "options": options,
                  **self.fields(0.2, reject=lambda: [self.named()])}
        return {"source": {"kind": source["kind"], "name": source["metadata"]["name"],
                           "fieldPath": self.field_path(source, wildcards=False)},
                "targets": [target]}

    def generator(self, folder, kind, objects):
        name = self.name()
        entry = {"name": name, "literals": [f"{key}={text}" for key, text in self.pairs().items()]}
        if not self.is_new(kind, name):
            old = [item for item in objects
                   if item["kind"] == kind and item["metadata"]["name"] == name]
            if not old:
                return None
            entry.update(old[0]["metadata"], behavior=self.choice(["merge", "replace"]))
        if self.maybe(0.3):
            self.files[f"{folder}/a.env"] = "# note\n E1=\"q\" \nE2\r\nE3=a=b"
            self.files[f"{folder}/f.txt"] = self.text() * self.randint(1, 30)
            entry.update(envs=["a.env"], files=[self.choice(["f.txt", "other=f.txt"])])
        objects.append({"apiVersion": "v1", "kind": kind, "metadata": {"name": name}})
        entry["options"] = self.fields(0.2, disableNameSuffixHash=lambda: True, labels=self.labels,
                                       immutable=lambda: True, annotations=self.pairs)
        return {key: value for key, value in entry.items()
                if key not in ("labels", "annotations", "finalizers")}

    def image(self):
        return {"name": self.choice(["nginx", "reg.io:5000/app", "busybox", "redis", ".*x"]),
                **self.fields(newName=lambda: "mirror/x", newTag=lambda: self.choice(["2", "v3"]),
                              digest=lambda: "sha256:123")}

    def variable(self, victim):
        self.variable_count += 1
        return {"name": f"V{self.variable_count - 1}",
                "objref": {"apiVersion": victim["apiVersion"], "kind": victim["kind"],
                           "name": victim["metadata"]["name"]}}

    def configuration(self, folder):
        def spec(path, **more):
            return [{"path": path, **self.fields(0.7, kind=lambda: "Widget"), **more}]
        self.files[f"{folder}/config.yaml"] = dump(self.fields(
            commonLabels=lambda: spec("spec/template/metadata/labels", create=True),
            commonAnnotations=lambda: spec("spec/notes", create=True),
            namespace=lambda: spec("spec/serviceName"), namePrefix=lambda: spec("spec/serviceName"),
            replicas=lambda: spec("spec/replicas", create=True),
            nameReference=lambda: [{"kind": "Service", "fieldSpecs": spec("spec/serviceName")}]))
        return ["config.yaml"]

    def plugin(self):
        kind, settings = self.choice([
            ("LabelTransformer", {"labels": self.labels(),
                                  "fieldSpecs": [{"path": "metadata/labels", "create": True}]}),
            ("PrefixSuffixTransformer", {"prefix": "t-",
                                         "fieldSpecs": [{"path": "metadata/name"}]}),
            ("ImageTagTransformer", {"imageTag": self.image()}),
            ("NamespaceTransformer", {
                "unsetOnly": self.maybe(),
                "setRoleBindingSubjects": self.choice(["none", "allServiceAccounts"])})])
        return dump({"apiVersion": "builtin", "kind": kind,
                     "metadata": {"name": "plugin", "namespace": "shop"}, **settings})

    def transformers(self, folder, objects):
        def victim():
            return self.choice(objects)

        def json_patch_entry():
            chosen = victim()
            return {"target": {"kind": chosen["kind"], "name": chosen["metadata"]["name"]},
                    "patch": dump(self.json_patch(chosen))}
        scalable = [item for item in objects if item["kind"] in ("Deployment", "StatefulSet")]
        return {
            **self.fields(
                0.35, namespace=lambda: self.choice(NAMESPACES),
                namePrefix=lambda: self.choice(["p-", "q-"]),
                images=lambda: self.some(self.image),
                patches=lambda: self.some(lambda: self.patch(victim())),
                labels=lambda: [{"pairs": self.labels(), **self.fields(
                    includeSelectors=self.maybe, includeTemplates=self.maybe)}]),
            **self.fields(
                0.15, nameSuffix=lambda: "-s", commonLabels=self.labels,
                commonAnnotations=self.pairs,
                replacements=lambda: [self.replacement(victim(), victim())],
                replicas=lambda: [{"name": item["metadata"]["name"], "count": 4}
                                  for item in scalable[:1]]),
            **self.fields(
                0.07, patchesStrategicMerge=lambda: [dump(self.merge_patch(victim()))],
                patchesJson6902=lambda: [json_patch_entry()],
                vars=lambda: [self.variable(victim())],
                configurations=lambda: self.configuration(folder),
                transformers=lambda: [self.plugin()], sortOptions=lambda: {"order": "fifo"},
                buildMetadata=lambda: ["originAnnotations", "transformerAnnotations"])}

    def base(self, folder, depth):
        """Adds a base. One with a suffix of its own may repeat the names of other bases."""
        if self.maybe(0.7):
            return self.layer(folder, depth)
        taken, self.taken = self.taken, {("Namespace", "*")}
        objects = self.layer(folder, depth, nameSuffix=f"-{folder}")
        self.taken = taken
        return objects

    def layer(self, folder, depth, inherited=(), **fixed):
        """Writes a kustomization, and returns its objects as they first were."""
        own = [item for item in self.some(self.object, 5, 2)
               if self.is_new(item["kind"], item["metadata"]["name"])]
        self.files[f"{folder}/objects.yaml"] = dump(*own)
        objects = [*inherited, *copy.deepcopy(own)]
        settings = {"resources": ["objects.yaml"]}
        for number in range(self.randint(1, 2) if depth > 0 else 0):
            settings["resources"].append(f"../{folder}{number}")
            objects += self.base(f"{folder}{number}", depth - 1)
        for kind, key in [("ConfigMap", "configMapGenerator"), ("Secret", "secretGenerator")]:
            if self.maybe(0.35) and (entry := self.generator(folder, kind, objects)):
                settings[key] = [entry]
        if depth > 0 and self.maybe(0.2):
            settings["components"] = [f"../{folder}c"]
            objects = self.layer(f"{folder}c", 0, objects, kind="Component")
        settings.update(self.transformers(folder, objects) if objects else {}, **fixed)
        self.files[f"{folder}/kustomization.yaml"] = dump(settings)
        return objects
