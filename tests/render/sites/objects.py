"""Random objects, of the kinds and with the fields that kustomize's tables name."""
import json

from render.sites.dice import NAMES, Dice, Document, Unquoted

IMAGES = ["nginx", "nginx:1.25", "lib/nginx:1", "reg.io:5000/app:v2", "busybox@sha256:abc",
          "redis:7@sha256:def", "reg.io:5000/app", "mirror/x:2", "nginx:1.25+b", "nginx-x:1"]
WORKLOADS = [("apps/v1", "Deployment"), ("apps/v1", "Deployment"), ("apps/v1", "StatefulSet"),
             ("apps/v1", "DaemonSet"), ("batch/v1", "Job"), ("example.com/v1", "Widget"),
             ("example.com/v1", "Widget"), ("apps/v1", "ReplicaSet"), ("batch/v1", "CronJob"),
             ("extensions/v1beta1", "Deployment")]
RBAC = "rbac.authorization.k8s.io"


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
            0.4, env=lambda: self.some(self.env, 3), args=lambda: self.some(self.text),
            ports=lambda: self.some(lambda: self.port("containerPort"), 3),
            envFrom=lambda: [{self.choice(["configMapRef", "secretRef"]): self.named()}],
            volumeMounts=lambda: [{**self.named(), "mountPath": self.choice(["/a", "/$(V0)"])}])}

    def volume(self):
        return {**self.named(), **self.choice([
            {"configMap": self.named()}, {"secret": {"secretName": self.name()}},
            {"emptyDir": {}}, {"persistentVolumeClaim": {"claimName": self.name()}},
            {"projected": {"sources": [{"configMap": self.named()}, {"secret": self.named()}]}},
            {"image": {"reference": self.choice(IMAGES)}}])}

    def selector(self):
        return self.choice([{"matchLabels": self.labels()}, {"matchLabels": self.labels()}, {}])

    def pod(self):
        def rule():
            return {"topologyKey": self.name(), "labelSelector": self.selector()}
        return {
            "containers": self.some(self.container),
            **self.fields(
                0.35, volumes=lambda: self.some(self.volume), serviceAccountName=self.name,
                initContainers=lambda: self.choice([None, [], [self.container()]]),
                nodeSelector=lambda: self.choice([Unquoted(""), self.labels()])),
            **self.fields(
                0.1, imagePullSecrets=lambda: self.some(self.named), priorityClassName=self.name,
                ephemeralContainers=lambda: [self.container()],
                topologySpreadConstraints=lambda: self.some(rule),
                affinity=lambda: {
                    "podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [rule()]}})}

    def workload(self):
        labels = self.labels()
        template = {"spec": self.pod(), **self.fields(metadata=lambda: {"labels": labels})}
        spec = {"template": template, **self.fields(
            replicas=lambda: self.choice([1, 2, "3", None]), serviceName=self.name,
            selector=lambda: self.choice([self.selector(), {"matchLabels": labels}]),
            extra=lambda: self.pairs(self.scalar), secretRef=self.named)}
        api_version, kind = self.choice(WORKLOADS)
        if kind == "StatefulSet" and self.maybe():
            spec["volumeClaimTemplates"] = [
                {"metadata": self.named(), "spec": {"storageClassName": self.name()}}]
        if kind == "CronJob":
            spec = {"jobTemplate": {"spec": spec}}
        return api_version, kind, {"spec": spec}

    def subject(self):
        return {"kind": self.choice(["ServiceAccount", "ServiceAccount", "User"]),
                "name": self.choice([*NAMES, "default"]),
                **self.fields(0.7, namespace=self.namespace)}

    def service(self):
        return {**self.named(), **self.fields(0.8, namespace=self.namespace)}

    def commented(self, text):
        """Adds comments and blank lines to YAML whose scalars each fit on a line."""
        lines = []
        for line in text.splitlines():
            indent = line[:len(line) - len(line.lstrip())]
            lines += self.choice([[]] * 12 + [[""], [f"{indent}# note"], ["", f"{indent}# part"]])
            lines.append(line + ("  # why" if self.maybe(0.1) else ""))
        return "\n".join(lines + ["# end"] * self.maybe(0.1)) + "\n"

    def document(self):
        def value():
            return self.choice(["x", "1", "a: b", "yes", "", "<&>", 8080, True, 0.5, None])
        shared = self.pairs(value)
        content = {"server": {"host": value(), "port": 80}, **self.fields(
            jobs=lambda: self.some(lambda: {**self.named(), "targets": self.some(self.name)}),
            first=lambda: shared, second=lambda: self.choice([shared, self.pairs(value)]))}
        document = Document(self.choice([
            json.dumps(content), json.dumps(content, indent=2), self.dump(content),
            self.commented(self.dump(content))]))
        document.content = content
        return document

    def common_body(self):
        role = self.choice(["Role", "ClusterRole"])
        return self.choice([
            ("v1", "ConfigMap", {"data": self.pairs(self.scalar)}),
            ("v1", "ConfigMap", {"data": {self.choice(["app", "app.conf"]): self.document()}}),
            ("v1", "Secret", {"stringData": self.pairs()}),
            ("v1", "ServiceAccount", self.fields(0.3, imagePullSecrets=lambda: [self.named()])),
            ("v1", "Service", {"spec": {"ports": self.some(lambda: self.port("port"), 3),
                                        **self.fields(selector=self.labels)}}),
            ("v1", "Pod", {"spec": self.pod()}),
            ("v1", "Namespace", {}),
            (f"{RBAC}/v1", role, {"rules": [{"resourceNames": self.some(self.name)}]}),
            (f"{RBAC}/v1", role + "Binding", {
                "roleRef": {"apiGroup": RBAC, "kind": role, **self.named()},
                "subjects": self.some(self.subject)})])

    def rare_body(self):
        hook = self.choice(["Validating", "Mutating"])
        route = {"http": {"paths": [{"backend": {"service": self.named()}}]}, "host": self.text()}
        return self.choice([
            ("admissionregistration.k8s.io/v1", f"{hook}WebhookConfiguration",
             {"webhooks": [{**self.named(), "clientConfig": {"service": self.service()}}]}),
            ("autoscaling/v2", "HorizontalPodAutoscaler",
             {"spec": {"scaleTargetRef": {"kind": "Deployment", **self.named()}}}),
            ("networking.k8s.io/v1", "Ingress",
             {"spec": {"rules": [route], "tls": [{"secretName": self.name()}]}}),
            ("networking.k8s.io/v1", "NetworkPolicy", {"spec": {
                "podSelector": self.selector(),
                "ingress": [{"from": [{"podSelector": self.selector()}]}]}}),
            ("policy/v1", "PodDisruptionBudget", {"spec": {"selector": self.selector()}}),
            ("v1", "PersistentVolumeClaim",
             {"spec": {"volumeName": self.name(), "storageClassName": self.name()}}),
            ("v1", "PersistentVolume", {"spec": {"storageClassName": self.name()}}),
            ("storage.k8s.io/v1", "StorageClass", {"parameters": {"secretName": self.name()}}),
            ("scheduling.k8s.io/v1", "PriorityClass", {"value": 1000000}),
            ("apiregistration.k8s.io/v1", "APIService", {"spec": {"service": self.service()}}),
            ("apiextensions.k8s.io/v1", "CustomResourceDefinition",
             {"spec": {"conversion": {"webhook": {"clientConfig": {"service": self.service()}}}}})])

    def annotations(self):
        annotations = self.pairs(self.scalar)
        if self.maybe(0.1):
            annotations["config.kubernetes.io/local-config"] = self.choice(["true", "false"])
        return annotations

    def object(self):
        make = self.choices([self.workload, self.common_body, self.rare_body], [35, 50, 15])[0]
        api_version, kind, body = make()
        metadata = {**self.named(), **self.fields(
            0.3, namespace=self.namespace, labels=self.labels, annotations=self.annotations,
            finalizers=lambda: self.some(self.name))}
        return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **body}

    def manifest(self, objects):
        if self.maybe(0.05):
            return self.dump({"apiVersion": "v1", "kind": "List", "items": objects})
        if self.maybe(0.05):
            return "\n---\n".join(json.dumps(each, ensure_ascii=False) for each in objects)
        return self.dump(*objects)
