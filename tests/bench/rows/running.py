"""A site that is installed, under a running daemon."""
import json
import shutil
import time

from bench.harness import Result, ctl_seconds, median, row, seconds
from bench.installed import Site
from support.manifests import Manifests
from support.observe import process_figure, resident_kib

SETTLE_SECONDS = 2


def idle_mib(site):
    time.sleep(SETTLE_SECONDS)
    return resident_kib(site.agent.daemon.pid) / 1024


def repair_seconds(site):
    """From sending the edit until a watch shows the repair."""
    live = site.kube.get("Deployment/edge-service2")
    with site.kube.watch(live) as events:
        time.sleep(0.3)
        start = time.perf_counter()
        site.kube.patch(live, {"spec": {"replicas": 9}})
        next(event for event in events if json.loads(event)["object"]["spec"]["replicas"] == 1)
        return time.perf_counter() - start


def flux_diff_seconds(site, runs):
    """flux looks for its own Kustomization in the cluster."""
    crd = Manifests("unused").crd("Kustomization")
    crd["spec"]["group"] = "kustomize.toolkit.fluxcd.io"
    crd["metadata"]["name"] = "kustomizations.kustomize.toolkit.fluxcd.io"
    site.kube.install_crd(crd)
    site.kube.apply(Manifests(site.kube.namespace).object(
        "kustomize.toolkit.fluxcd.io/v1", "Kustomization", "site",
        spec={"path": "./site", "sourceRef": {"kind": "GitRepository", "name": "site"}}))
    return median(lambda: seconds(
        "flux", "diff", "kustomization", "site", "--kubeconfig", site.kubeconfig,
        "--namespace", site.kube.namespace, "--path", site.root, "--progress-bar=false",
        expect=(0, 1)), runs)


def one_change(bench, site, pipeline):
    yield Result("one object changed among 1,000", median(site.sync_one_change, bench.quick_runs),
                 pipeline, "pipeline", factor=40)
    audit, pid = site.kube.cluster.audit(), site.agent.daemon.pid
    before = process_figure(pid, "io", "write_bytes")
    site.sync_one_change()
    yield Result("  writes to the cluster", len(audit.writes()), unit="", limit=1)
    yield Result("  written to disk, git's objects included",
                 (process_figure(pid, "io", "write_bytes") - before) / 1024, unit="KiB")

    def unrelated_commit():
        site.repo.commit({"README.md": str(time.time())})
        return ctl_seconds(site.agent, "sync")

    yield Result("a commit that touches no input", median(unrelated_commit, bench.quick_runs))


def restart(site):
    site.agent.stop()
    audit = site.kube.cluster.audit()
    site.start()
    time.sleep(SETTLE_SECONDS)
    yield Result("restart with nothing changed: requests", len(audit.requests()), unit="", limit=30)
    yield Result("  writes", len(audit.writes()), unit="", limit=0)


@row("running")
def thousand(bench):
    """1,000 objects: memory, one change, drift, diff and a restart."""
    cluster = bench.cluster()
    twin = Site(bench, cluster, 1000, "twin")
    twin.pipeline()
    pipeline = median(lambda: twin.change_one_object() or twin.pipeline(), bench.runs)
    site = Site(bench, cluster, 1000).start()

    yield Result("idle resident memory, 1,000 objects", idle_mib(site), unit="MiB", limit=20)
    yield from one_change(bench, site, pipeline)
    yield Result("drift, from the edit to its repair",
                 median(lambda: repair_seconds(site), bench.quick_runs), pipeline, "pipeline",
                 factor=100)
    yield from restart(site)

    def diff():
        site.change_one_object()
        return ctl_seconds(site.agent, "diff", expect=(1,))

    ours = median(diff, bench.quick_runs)
    if shutil.which("flux"):
        yield Result("diff, 1,000 objects", ours, flux_diff_seconds(twin, bench.runs), "flux diff",
                     factor=40)
    else:
        yield Result("diff, 1,000 objects", ours)


@row("large")
def ten_thousand(bench):
    """10,000 objects: memory, status, blame and one change."""
    site = Site(bench, bench.cluster(), 10000).start()
    yield Result("idle resident memory, 10,000 objects", idle_mib(site), unit="MiB", limit=32)

    target = ("deployment/edge-service7", "-n", "site")
    peer = median(lambda: seconds("kubectl", "--kubeconfig", site.kubeconfig, "--cache-dir",
                                  site.agent.folder / "cache", "get", *target), bench.quick_runs)
    for verb in (("status",), ("blame", *target)):
        yield Result(f"{verb[0]}, 10,000 objects",
                     median(lambda: ctl_seconds(site.agent, *verb), bench.quick_runs),
                     peer, "kubectl", factor=5)
    yield Result("one object changed among 10,000", median(site.sync_one_change, bench.runs))
