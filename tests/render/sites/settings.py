"""Random values for the keys of a kustomization, and the files that they name."""
import json

from render.sites.edits import Edits, identity_of

SCALABLE = ("Deployment", "StatefulSet", "ReplicaSet")


class Settings(Edits):
    """`files` maps paths to their content."""

    def __init__(self, seed):
        super().__init__(seed)
        self.files = {}
        self.variable_count = 0

    def file(self, folder, content):
        name = f"f{len(self.files)}.txt"
        self.files[f"{folder}/{name}"] = content
        return name

    def inline_or_file(self, folder, text):
        return text if self.maybe() else self.file(folder, text)

    def maybe_by_path(self, folder, entry):
        if self.maybe(0.3):
            entry["path"] = self.file(folder, entry.pop("patch"))
        return entry

    def generator_options(self):
        return self.fields(0.2, disableNameSuffixHash=lambda: self.maybe(0.8), labels=self.labels,
                           immutable=lambda: self.maybe(0.8), annotations=self.pairs)

    def data_sources(self, folder, kind):
        def data_file():
            content = self.choice([self.text() * self.randint(1, 30), self.randbytes(60)])
            return self.choice(["", "other="]) + self.file(folder, content)
        env = self.choice(['# note\n E1="q" \nE2\r\nE3=a=b', "\ufeffE1=1\n\nE.4=yes\n\tE5= #\n"])
        literal = self.choice(["{}={}", "{}={}", '{}="{}"'])
        return {
            **self.fields(0.9, literals=lambda: [literal.format(*pair)
                                                 for pair in self.pairs().items()]),
            **self.fields(0.3, envs=lambda: [self.file(folder, env)], files=lambda: [data_file()]),
            **self.fields(0.3 * (kind == "Secret"),
                          type=lambda: self.choice(["Opaque", "kubernetes.io/tls"])),
            "options": self.generator_options()}

    def image(self):
        names = ["nginx", "nginx", "reg.io:5000/app", "busybox", "redis", ".*x", "mirror/x",
                 "nginx:1.25"]
        return {"name": self.choice(names), **self.fields(
            newName=lambda: self.choice(["mirror/x", "reg.io:5000/app", "nginx:3"]),
            newTag=lambda: self.choice(["2", "v3"]), digest=lambda: "sha256:123")}

    def replicas(self, objects):
        scalable = [each for each in objects if each["kind"] in SCALABLE]
        return [{"name": each["metadata"]["name"], "count": self.choice([0, 4])}
                for each in self.sample(scalable, min(2, len(scalable)))]

    def variable(self, victim):
        self.variable_count += 1
        name = f"V{self.variable_count - 1}"
        paths = ["metadata.name", "kind", *(f"metadata.labels.{key}" for key in
                                            victim["metadata"].get("labels", []) if key.isalpha())]
        paths += ["spec.ports[0].port"] * 3 * (victim["kind"] == "Service")
        return {"name": name, "objref": {"apiVersion": victim["apiVersion"], **identity_of(victim)},
                **self.fields(fieldref=lambda: {"fieldpath": self.choice(paths)})}

    def specs(self, path, **more):
        return [{"path": path, **self.fields(0.7, kind=lambda: "Widget"), **more}]

    def label_entry(self):
        return {"pairs": self.labels(),
                **self.fields(includeSelectors=self.maybe, includeTemplates=self.maybe),
                **self.fields(0.15, fields=lambda: self.specs("spec/tags", create=True))}

    def configuration(self):
        def reference(kind, path):
            return {"kind": kind, "fieldSpecs": self.specs(path)}
        return self.fields(
            0.4, commonLabels=lambda: self.specs("spec/template/metadata/labels", create=True),
            commonAnnotations=lambda: self.specs("spec/notes", create=True),
            namespace=lambda: self.specs("spec/serviceName"),
            namePrefix=lambda: self.specs("spec/serviceName"),
            nameSuffix=lambda: self.specs("spec/secretRef/name"),
            replicas=lambda: self.specs("spec/replicas", create=True),
            images=lambda: self.specs("spec/template/spec/ephemeralContainers/image"),
            varReference=lambda: self.specs(self.choice(["spec/extra", "data"])),
            nameReference=lambda: [reference("Service", "spec/serviceName"),
                                   reference("Secret", "spec/secretRef")])

    def definitions(self):
        """For `crds`."""
        fields = self.fields(
            0.7, extra=lambda: {self.choice(["x-kubernetes-annotation",
                                             "x-kubernetes-label-selector"]): ""},
            serviceName=lambda: {"x-kubernetes-identity": ""},
            secretRef=lambda: {"x-kubernetes-object-ref-api-version": "v1",
                               "x-kubernetes-object-ref-kind": "Secret"})
        top = {"apiVersion": {}, "kind": {}, "metadata": {}, "spec": {"$ref": "v1.WidgetSpec"}}
        return json.dumps({"v1.Widget": {"Schema": {"properties": top}},
                           "v1.WidgetSpec": {"Schema": {"properties": fields}}})

    def schema(self):
        """For `openapi`: the containers of a Widget merge by name."""
        schema = {"type": "array", "x-kubernetes-patch-strategy": "merge",
                  "x-kubernetes-patch-merge-key": "name"}
        for key in ("containers", "spec", "template", "spec"):
            schema = {"type": "object", "properties": {key: schema}}
        schema["x-kubernetes-group-version-kind"] = [
            {"group": "example.com", "version": "v1", "kind": "Widget"}]
        return json.dumps({"definitions": {"v1.Widget": schema}})

    def sort_options(self):
        kinds = self.sample(["Namespace", "Secret", "Widget", "Deployment", "Service"], 4)
        custom = self.fields(0.8, orderFirst=lambda: kinds[:2], orderLast=lambda: kinds[2:])
        return self.choice([{"order": "fifo"}, {"order": "legacy"},
                            {"order": "legacy", "legacySortOptions": custom}])

    def replacements(self, folder, objects):
        entries = self.some(lambda: self.replacement(objects), self.choice([1, 1, 2]))
        if self.maybe(0.8):
            return entries
        return [{"path": self.file(folder, self.dump(self.choice([entries, entries[0]])))}]

    def builtin(self, kind, settings):
        metadata = {"name": f"plugin{self.randrange(1000)}",
                    **self.fields(0.8, namespace=self.namespace)}
        return self.dump({"apiVersion": "builtin", "kind": kind, "metadata": metadata, **settings})

    def transformer(self, folder, objects):
        victim = self.choice(objects)
        names = [{"path": "metadata/name", **self.fields(kind=lambda: victim["kind"])}]
        makers = {
            "LabelTransformer": lambda: {
                "labels": self.labels(),
                "fieldSpecs": self.specs("metadata/labels", create=self.maybe(0.8))},
            "AnnotationsTransformer": lambda: {
                "annotations": self.pairs(),
                "fieldSpecs": self.specs("metadata/annotations", create=self.maybe())},
            "PrefixSuffixTransformer": lambda: {
                **self.fields(0.7, prefix=lambda: "t-", suffix=lambda: "-u"), "fieldSpecs": names},
            "PrefixTransformer": lambda: {"prefix": "t-", "fieldSpecs": names},
            "SuffixTransformer": lambda: {"suffix": "-u", "fieldSpecs": names},
            "ImageTagTransformer": lambda: {"imageTag": self.image(), **self.fields(
                fieldSpecs=lambda: self.specs("spec/serviceName"))},
            "NamespaceTransformer": lambda: self.fields(
                unsetOnly=self.maybe,
                fieldSpecs=lambda: self.specs("spec/secretRef/namespace", create=self.maybe()),
                setRoleBindingSubjects=lambda: self.choice(["none", "allServiceAccounts"])),
            "ReplicaCountTransformer": lambda: {
                "replica": {"name": victim["metadata"]["name"], "count": 5},
                "fieldSpecs": [{"path": "spec/replicas", "create": self.maybe()}]},
            "PatchTransformer": lambda: self.maybe_by_path(folder, self.patch(victim)),
            "PatchJson6902Transformer": lambda: {"target": identity_of(victim),
                                                 "jsonOp": self.json_patch(victim)},
            "PatchStrategicMergeTransformer": lambda: {
                "paths": [self.inline_or_file(folder, self.dump(self.merge_patch(victim)))]},
            "ReplacementTransformer": lambda: {"replacements": self.replacements(folder, objects)},
            "ValueAddTransformer": lambda: {"value": self.name(), "targets": [{
                "selector": self.target(victim), "filePathPosition": self.randint(0, 2),
                "fieldPath": self.choice(["metadata/namespace", "spec/serviceName"])}]},
            "HashTransformer": dict}
        kind = self.choice(list(makers))
        return self.inline_or_file(folder, self.builtin(kind, makers[kind]()))

    def transformers(self, folder, objects):
        def victim():
            return self.choice(objects)

        def json_patch_entry(chosen):
            return {"target": identity_of(chosen), "patch": self.json_patch(chosen)}
        metadata = ["originAnnotations", "transformerAnnotations", "managedByLabel"]
        return {
            **self.fields(
                0.3, namespace=self.namespace, namePrefix=lambda: self.choice(["p-", "q-"]),
                images=lambda: self.some(self.image), labels=lambda: [self.label_entry()],
                patches=lambda: self.some(
                    lambda: self.maybe_by_path(folder, self.patch(victim())))),
            **self.fields(
                0.15, nameSuffix=lambda: "-s", commonLabels=self.labels,
                commonAnnotations=self.pairs, replicas=lambda: self.replicas(objects),
                replacements=lambda: self.replacements(folder, objects),
                transformers=lambda: [self.transformer(folder, objects)],
                generatorOptions=self.generator_options),
            **self.fields(
                0.06, vars=lambda: [self.variable(victim())], sortOptions=self.sort_options,
                patchesStrategicMerge=lambda: [
                    self.inline_or_file(folder, self.dump(self.merge_patch(victim())))],
                patchesJson6902=lambda: [self.maybe_by_path(folder, json_patch_entry(victim()))],
                configurations=lambda: [self.file(folder, self.dump(self.configuration()))],
                crds=lambda: [self.file(folder, self.definitions())],
                buildMetadata=lambda: self.sample(metadata, self.randint(1, 3))),
            **self.fields(0.02, openapi=lambda: {"path": self.file(folder, self.schema())})}
