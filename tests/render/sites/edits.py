"""Random patches and replacements. Each is aimed at a victim: an object as it first was."""
import json

from render.sites.dice import Document, Unquoted, paths_of
from render.sites.objects import Objects

MERGE_KEYS = ("name", "port", "containerPort", "mountPath", "topologyKey")


def identity_of(victim):
    return {"kind": victim["kind"], "name": victim["metadata"]["name"]}


class Edits(Objects):
    def pairs_selector(self):
        return self.choice(["app", "!tier", "app=x", "app notin (blue, 1)", "a.io/b!=x,k2"])

    def target(self, victim):
        group, _, version = victim["apiVersion"].rpartition("/")
        chosen = {"kind": victim["kind"],
                  **self.fields(0.8, name=lambda: victim["metadata"]["name"]),
                  **self.fields(0.1, group=lambda: group, version=lambda: version)}
        return {**chosen, **self.fields(
            0.05, name=lambda: self.choice(["web.*", "db|api"]), namespace=self.namespace,
            labelSelector=self.pairs_selector, annotationSelector=self.pairs_selector)}

    def change(self, value, key=None):
        """A strategic merge patch for `value`."""
        if isinstance(value, dict):
            kept = {name: item if name in MERGE_KEYS else
                    None if self.maybe(0.12) else self.change(item, name)
                    for name, item in value.items()
                    if self.maybe(0.97 if name in MERGE_KEYS else 0.7)}
            return {**kept, **self.fields(0.1, added=lambda: {"a": self.scalar(), "b": None}),
                    **self.fields(0.06, **{"$patch": lambda: self.choice(["delete", "replace"])})}
        if isinstance(value, list):
            makers = {"containers": self.container, "env": self.env, "volumes": self.volume}
            items = [self.change(item) for item in value if self.maybe(0.7)]
            items += self.some(makers[key], 1, 0) if key in makers else []
            items += [{"$patch": "replace"}] if self.maybe(0.05) else []
            return self.sample(items, len(items))
        if value is None or self.maybe(0.4):
            return value
        return self.choice([self.scalar(), 7, "web"])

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

    def operation(self, victim):
        def pointer():
            paths = [path for path, _ in paths_of(victim) if path[1:] and path[0] != "metadata"]
            path = self.choice(paths or [("metadata", "uid")])
            return "".join("/" + str(key).replace("/", "~1") for key in path)
        value = self.choice([self.text(), 3, {"name": "web"}, Unquoted("yes"), None, 1234567])
        return self.choice([
            {"op": self.choice(["add", "replace", "replace"]), "path": pointer(), "value": value},
            {"op": "remove", "path": pointer()},
            {"op": self.choice(["copy", "move"]), "from": pointer(), "path": "/moved"},
            {"op": "test", "path": "/kind", "value": victim["kind"]},
            {"op": "add", "path": "/metadata/labels", "value": self.labels()},
            {"op": "add", "path": "/metadata/annotations/note", "value": self.text()},
            {"op": "add", "path": "/metadata/namespace", "value": self.namespace()},
            {"op": "replace", "path": "/metadata/name", "value": self.name() + "2"}])

    def json_patch(self, victim):
        operations = self.some(lambda: self.operation(victim), self.choice([1, 1, 3]))
        return json.dumps(operations) if self.maybe() else self.dump(operations)

    def patch(self, victim):
        if self.maybe(0.3):
            return {"target": self.target(victim), "patch": self.json_patch(victim)}
        patch = self.merge_patch(victim)
        if self.maybe():
            return {"patch": self.dump(patch)}
        patch["metadata"]["name"] = "renamed"
        patch.update(self.fields(0.1, kind=lambda: "StatefulSet"))
        option = self.choice(["allowNameChange", "allowNameChange", "allowKindChange"])
        return {"target": self.target(victim), "patch": self.dump(patch),
                **self.fields(0.2, options=lambda: {option: True})}

    def step(self, key, value, is_target):
        if isinstance(key, str):
            escaped = self.choice([f"[{key}]", key.replace(".", "\\.")])
            return escaped if "." in key else key
        if isinstance(value, dict) and "name" in value and self.maybe(0.4):
            anchored = is_target and self.maybe(0.1)
            return ("[name=^{}$]" if anchored else "[name={}]").format(value["name"])
        if isinstance(value, str) and value.isalpha() and self.maybe(0.4):
            return f"[={value}]"
        return "*" if is_target and self.maybe() else str(key)

    def field_path(self, value, is_target, wanted=str):
        """Leads to a value of the wanted type. A target's goes on into a Document."""
        paths = [path for path, found in paths_of(value) if path[1:] and isinstance(found, wanted)]
        steps = []
        for key in self.choice(paths or [path for path, _ in paths_of(value)]):
            value = value[key]
            steps.append(self.step(key, value, is_target))
        if is_target and isinstance(value, Document):
            steps.append(self.field_path(value.content, is_target, (str, int, list)))
        return ".".join(steps)

    def delimiter(self, lowest, highest):
        if self.maybe(0.85):
            return {}
        return {"delimiter": self.choice(".-:/"), "index": self.randint(lowest, highest)}

    def replacement_target(self, victim, wanted):
        paths = self.some(lambda: self.field_path(victim, True, wanted), self.choice([1, 1, 2]))
        options = self.delimiter(-1, 2) if wanted is str else {}
        if self.maybe(0.4):
            options["create"] = True
            paths = [path.replace("^", "").replace("$", "") for path in paths]
            paths[0] = self.choice([
                paths[0], paths[0].rpartition(".")[0] + ".made", "metadata.labels.copy",
                "metadata.annotations.[a.io/b]", "spec.made.0.x", "spec.list.[name=n].value"])
        rejections = [self.named(), {"labelSelector": "app"}, {"namespace": self.namespace()}]
        return {"select": self.target(victim), "fieldPaths": paths, "options": options,
                **self.fields(0.2, reject=lambda: self.sample(rejections, self.randint(1, 2)))}

    def replacement(self, objects):
        source = self.choice(objects)
        wanted = self.choices([str, (str, int), dict, list], [16, 2, 1, 1])[0]
        holders = [each for each in objects
                   if any(isinstance(value, Document) for _, value in paths_of(each))]
        targets = self.some(lambda: self.replacement_target(self.choice(objects + 3 * holders),
                                                            wanted))
        if self.maybe(0.1):
            return {"sourceValue": self.text(), "targets": targets}
        return {"targets": targets, "source": {
            **identity_of(source), "options": self.delimiter(0, 0),
            **self.fields(0.85, fieldPath=lambda: self.field_path(source, False, wanted))}}
