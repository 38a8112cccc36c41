"""Random commits, manual edits and restarts, checked against a model after every step.

Two apps declare keys of four ConfigMaps. People edit and remove those keys, and an operator
applies keys of its own. SYNCD_SEED picks another run.
"""
import os
import random
import shutil

import pytest

from support.observe import owned_fields

OBJECTS = ("m0", "m1", "m2", "m3")
KEYS = ("k0", "k1", "k2", "k3", "k4")
OPERATOR = "an-operator"


class Model:
    def __init__(self, seed, agent, repo, make, kube):
        self.random = random.Random(seed)
        self.agent, self.repo, self.make, self.kube = agent, repo, make, kube
        self.folders = {agent.app: "app", agent.add_app(f"{agent.app}-other", "other"): "other"}
        self.declared = {}  # (object, key) -> (app, value)
        self.foreign = {}  # object -> the operator's data
        self.uids = {}
        self.serial = 0

    def new_value(self):
        self.serial += 1
        return f"v{self.serial}"

    def some_leaf(self):
        return self.random.choice(sorted(self.declared)) if self.declared else None

    def data_of(self, name, app=None):
        return {key: value for (owner, key), (declarer, value) in sorted(self.declared.items())
                if owner == name and app in (None, declarer)}

    def commit(self):
        self.repo.commit({
            f"{folder}/all.yaml": [self.make.config_map(f"anchor-{folder}")] + [
                self.make.config_map(name, **data)
                for name in OBJECTS if (data := self.data_of(name, app))]
            for app, folder in self.folders.items()})

    def declare(self):
        """Adds a leaf, changes one, or moves one to the other app."""
        for _ in range(self.random.randint(1, 3)):
            leaf = self.random.choice(OBJECTS), self.random.choice(KEYS)
            self.declared[leaf] = self.random.choice(list(self.folders)), self.new_value()
        self.commit()

    def withdraw_leaf(self):
        self.declared.pop(self.some_leaf(), None)
        self.commit()

    def withdraw_object(self):
        name = self.random.choice(OBJECTS)
        self.declared = {leaf: entry for leaf, entry in self.declared.items() if leaf[0] != name}
        self.commit()

    def edit_by_hand(self):
        if leaf := self.some_leaf():
            value = self.random.choice([None, self.new_value()])
            self.kube.patch(f"ConfigMap/{leaf[0]}", {"data": {leaf[1]: value}}, "kubectl-edit")

    def delete_by_hand(self):
        if leaf := self.some_leaf():
            self.kube.delete(f"ConfigMap/{leaf[0]}")
            self.foreign.pop(leaf[0], None)
            self.uids.pop(leaf[0])

    def operate(self):
        name = self.random.choice(OBJECTS[:2])
        self.foreign[name] = {"operator": self.new_value()}
        self.kube.apply(self.make.config_map(name, **self.foreign[name]), OPERATOR)

    def change_while_down(self):
        self.random.choice([self.agent.stop, self.agent.kill])()
        self.random.choice([self.declare, self.withdraw_object, self.edit_by_hand])()
        self.agent.start()

    def lose_the_state(self):
        self.agent.stop()
        shutil.rmtree(self.agent.state)
        self.agent.start()

    def step(self):
        weights = {self.declare: 8, self.withdraw_leaf: 3, self.withdraw_object: 2,
                   self.edit_by_hand: 3, self.delete_by_hand: 1, self.operate: 2,
                   self.change_while_down: 2, self.lose_the_state: 1}
        (action,) = self.random.choices(list(weights), list(weights.values()))
        head = self.repo.head()
        action()
        print(action.__name__, self.declared, self.foreign)
        if self.repo.head() != head:
            self.agent.sync()

    def wanted(self, name):
        return {**self.data_of(name), **self.foreign.get(name, {})} or None

    def check(self):
        self.agent.wait_until(
            lambda: all(self.kube.data(name) == self.wanted(name) for name in OBJECTS),
            "the cluster to equal the model")
        for app in self.folders:
            self.agent.wait_synced(self.repo.head(), app)
        for name in OBJECTS:
            live = self.kube.get(f"ConfigMap/{name}")
            if not live:
                self.uids.pop(name, None)
                continue
            assert self.uids.setdefault(name, live["metadata"]["uid"]) == live["metadata"]["uid"]
            for app in self.folders:
                owned = owned_fields(live, f"syncd/{app}").get("f:data", {})
                assert set(owned) == {f"f:{key}" for key in self.data_of(name, app)}
            if self.data_of(name):
                self.check_ledger(name)

    def check_ledger(self, name):
        leaves = self.agent.ctl_json("blame", f"cm/{name}", "-n", self.kube.namespace)["leaves"]
        recorded = sorted((leaf["path"], leaf["app"], leaf["value"], leaf["file"], leaf["line"])
                          for leaf in leaves if leaf["path"].startswith("data.") and leaf["app"])
        expected = []
        for key, value in self.data_of(name).items():
            app = self.declared[name, key][0]
            file = f"{self.folders[app]}/all.yaml"
            lines = (self.repo.path / file).read_text().splitlines()
            expected.append((f"data.{key}", app, value, file, lines.index(f"  {key}: {value}") + 1))
        assert recorded == expected


@pytest.mark.parametrize("seed, steps", [
    (int(os.environ.get("SYNCD_SEED", 1)), 40),
    *(pytest.param(seed, 200, marks=pytest.mark.soak) for seed in range(2, 6))])
def test_the_ledger_git_and_the_server_agree(agent, repo, make, kube, seed, steps):
    model = Model(seed, agent, repo, make, kube)
    model.declare()
    agent.start()
    for _ in range(steps):
        model.check()
        model.step()
    model.check()
