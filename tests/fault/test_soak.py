"""Commits, edits and faults for a long time, with flat memory and descriptors."""
import os
import random
import statistics
import time

import pytest

from support.observe import descriptor_count, integrity_check, resident_kib
from support.proxy import Exchange

MINUTES = float(os.environ.get("SYNCD_SOAK_MINUTES", 20))
OBJECTS = 60


class Soak:
    def __init__(self, agent, proxy, repo, make, kube):
        self.agent, self.proxy, self.repo, self.make, self.kube = agent, proxy, repo, make, kube
        self.random = random.Random(1)
        self.rounds = 0
        self.wanted = {f"first{number}": "0" for number in range(OBJECTS)}

    def commit(self):
        """Replaces one object with a new name, and changes another."""
        del self.wanted[next(iter(self.wanted))]
        self.wanted[f"round{self.rounds}"] = "0"
        self.wanted[self.random.choice(list(self.wanted))] = str(self.rounds)
        self.repo.commit({"app/all.yaml": [self.make.config_map(name, key=value)
                                           for name, value in self.wanted.items()]})

    def broken_commit(self):
        self.repo.commit({"app/all.yaml": "{"})
        self.agent.sync(expect=1)

    def fault(self):
        proxy = self.proxy
        self.random.choice([
            proxy.end_watches, proxy.expire_watches, self.broken_commit, proxy.heal,
            lambda: proxy.inject(Exchange.cut, times=2),
            lambda: proxy.inject(lambda exchange: exchange.answer(429), times=2),
            lambda: proxy.inject(lambda exchange: exchange.answer(503), times=3),
            lambda: self.agent.ctl("diff", expect=None)])()

    def live(self):
        return {item["metadata"]["name"]: item["data"]["key"]
                for item in self.kube.list("ConfigMap")}

    def round(self):
        self.rounds += 1
        self.commit()
        self.agent.wait_synced(self.repo.head())
        edited, deleted = self.random.sample(list(self.wanted), 2)
        self.kube.patch(f"ConfigMap/{edited}", {"data": {"key": "edited"}})
        self.kube.delete(f"ConfigMap/{deleted}")
        self.fault()
        self.agent.wait_until(lambda: self.live() == self.wanted, "the repairs")


@pytest.mark.soak
def test_memory_and_descriptors_stay_flat(proxied, proxy, repo, make, kube):
    proxied.source["interval"] = "200ms"
    soak = Soak(proxied, proxy, repo, make, kube)
    pid = proxied.start().daemon.pid
    samples = []
    deadline = time.monotonic() + 60 * MINUTES
    while time.monotonic() < deadline:
        soak.round()
        samples.append((resident_kib(pid), descriptor_count(pid)))

    quarter = len(samples) // 4
    early, late = ([statistics.median(column) for column in zip(*part)]
                   for part in (samples[quarter:2 * quarter], samples[-quarter:]))
    print(f"{soak.rounds} rounds in {MINUTES:g} minutes; resident KiB and descriptors: "
          f"{early} in the second quarter, {late} in the last")
    assert late[0] <= early[0] + 512 and late[1] <= early[1] + 2
    assert integrity_check(proxied.state) == "ok"
