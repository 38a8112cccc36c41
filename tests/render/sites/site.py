"""Seeded random bases and overlays, for comparing `syncctl build` with kustomize.

Of the inputs on which the two differ by design (docs/rendering.md), only "*" over a missing list
arises here.
"""
from render.sites.settings import Settings


class Site(Settings):
    """The kustomization to build is in the folder "top"."""

    def __init__(self, seed):
        super().__init__(seed)
        self.taken = set()
        self.layer("top", depth=self.choice([0, 0, 1, 1, 2]))

    def is_new(self, kind, name):
        """Mostly avoids duplicates, which end a build before it has tested anything."""
        new = (kind, name) not in self.taken and (kind, "*") not in self.taken
        self.taken.add((kind, "*" if kind == "Namespace" else name))
        return new or self.maybe(0.03)

    def generator(self, folder, kind, objects):
        """Returns the kustomization's settings for one ConfigMap or Secret, if it can have one."""
        identity = {"name": self.name(), **self.fields(0.15, namespace=self.namespace)}
        behavior = self.fields(0.1, behavior=lambda: "create")
        if not self.is_new(kind, identity["name"]):
            old = [each["metadata"] for each in objects
                   if each["kind"] == kind and each["metadata"]["name"] == identity["name"]]
            if not old:
                return {}
            identity = {key: old[0][key] for key in ("name", "namespace") if key in old[0]}
            behavior = {"behavior": self.choice(["merge", "replace"])}
        objects.append({"apiVersion": "v1", "kind": kind, "metadata": identity})
        entry = {**behavior, **self.data_sources(folder, kind)}
        if self.maybe(0.15):
            plugin = self.builtin(f"{kind}Generator", {**entry, "metadata": identity})
            return {"generators": [self.inline_or_file(folder, plugin)]}
        return {kind[0].lower() + kind[1:] + "Generator": [{**identity, **entry}]}

    def base(self, folder, depth):
        """Adds a base. One with a suffix of its own may repeat the names of other bases."""
        if self.maybe(0.7):
            return self.layer(folder, depth)
        taken, self.taken = self.taken, {("Namespace", "*"), ("APIService", "*"),
                                         ("CustomResourceDefinition", "*")}
        objects = self.layer(folder, depth, nameSuffix=f"-{folder}")
        self.taken = taken
        return objects

    def layer(self, folder, depth, inherited=(), **fixed):
        """Writes a kustomization, and returns its objects as they first were."""
        own = [each for each in self.some(self.object, 5, 2)
               if self.is_new(each["kind"], each["metadata"]["name"])]
        self.files[f"{folder}/objects.yaml"] = self.manifest(own)
        objects = [*inherited, *own]
        settings = {"resources": ["objects.yaml"]}
        for number in range(self.randint(1, 2) if depth > 0 else 0):
            key = "bases" if self.maybe(0.05) else "resources"
            settings.setdefault(key, []).append(f"../{folder}{number}")
            objects += self.base(f"{folder}{number}", depth - 1)
        for kind in ("ConfigMap", "Secret"):
            generator = self.generator(folder, kind, objects) if self.maybe(0.35) else {}
            for key, entries in generator.items():
                settings.setdefault(key, []).extend(entries)
        if depth > 0 and self.maybe(0.2):
            settings["components"] = [f"../{folder}c"]
            objects = self.layer(f"{folder}c", 0, objects, kind="Component")
        settings.update(self.transformers(folder, objects) if objects else {}, **fixed)
        self.files[f"{folder}/kustomization.yaml"] = self.dump(settings)
        return objects
