"""ResourceSyncs from one cluster to another."""
import time
from pathlib import Path

from bench.harness import Result, ctl_seconds, median, row
from support.manifests import Manifests
from support.observe import resident_kib
from support.syncs import end, resource_sync

# Longer than syncd keeps the connections of a burst.
SETTLING_SECONDS = 8


def connection_count(pid, ports):
    """The process's established TCP connections to these ports."""
    sockets = {str(path.readlink()) for path in Path(f"/proc/{pid}/fd").iterdir()}
    rows = (line.split() for line in Path(f"/proc/{pid}/net/tcp").read_text().splitlines()[1:])
    return sum(f"socket:[{fields[9]}]" in sockets and int(fields[2].split(":")[1], 16) in ports
               for fields in rows)


def seconds_to_follow(source, target, name):
    value = str(time.monotonic())
    with target.watch(target.get(f"ConfigMap/{name}")) as events:
        start = time.perf_counter()
        source.patch(f"ConfigMap/{name}", {"data": {"value": value}})
        next(line for line in events if value.encode() in line)
        return time.perf_counter() - start


@row("mappings")
def mappings(bench, count=500):
    """500 ResourceSyncs between two clusters."""
    make = Manifests("default")
    here, there = bench.cluster(), bench.cluster()
    local, remote = here.client(), there.client()
    local.apply(make.secret("access", value=there.kubeconfig.read_text()))
    access = {"secretRef": {"name": "access", "key": "value"}}
    objects = [make.config_map(f"c{number}", value=str(number)) for number in range(count)]
    for manifest in objects:
        remote.apply(manifest)
    repo = bench.repository()
    repo.commit({"app/syncs.yaml": [
        resource_sync(make, manifest["metadata"]["name"], end(manifest, kubeConfig=access),
                      manifest, ("data", "data")) for manifest in objects]})
    agent = bench.agent(here.kubeconfig, repo.path)
    agent.add_app("site", "app", expand=True)

    start = time.perf_counter()
    agent.start().sync()
    yield Result(f"first sync of {count} mappings", time.perf_counter() - start)
    assert all(local.data(item["metadata"]["name"]) == item["data"] for item in objects)
    time.sleep(SETTLING_SECONDS)
    yield Result(f"idle memory, {count} mappings", resident_kib(agent.daemon.pid) / 1024,
                 unit="MiB", limit=30)
    yield Result(f"idle connections, {count} mappings",
                 connection_count(agent.daemon.pid, (here.port, there.port)), unit="", limit=6)
    yield Result("a source change, to its target",
                 median(lambda: seconds_to_follow(remote, local, "c7"), bench.quick_runs))

    def unrelated_commit():
        repo.commit({"README": repo.head()})
        return ctl_seconds(agent, "sync")

    yield Result(f"an unrelated commit, {count} mappings", median(unrelated_commit, bench.runs))
    agent.stop()
