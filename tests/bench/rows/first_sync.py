"""An empty namespace is filled by syncd, by the pipeline, and by curl, which is the limit."""
import json
import statistics
import subprocess

import yaml

from bench.harness import Result, once_seconds, row, seconds
from bench.installed import Site
from support.host import SYNCCTL


def curl_seconds(site):
    """Sends ready-made bodies, 32 at a time."""
    cluster, folder = site.kube.cluster, site.agent.folder
    render = subprocess.run([SYNCCTL, "build", site.root], check=True, capture_output=True).stdout
    transfers = []
    for number, manifest in enumerate(yaml.load_all(render, yaml.CSafeLoader)):
        (folder / f"{number}.json").write_text(json.dumps(manifest))
        transfers.append(f"""
            url = "{cluster.url}{site.kube.path(manifest)}?fieldManager=curl"
            request = PATCH
            data-binary = "@{folder}/{number}.json"
            header = "Content-Type: application/apply-patch+yaml"
            header = "Authorization: Bearer {cluster.tokens['agent']}"
            cacert = "{cluster.certificate}"
            fail
        """)
    (folder / "transfers").write_text("next\n".join(transfers))
    return seconds("curl", "--parallel", "--parallel-max", "32", "--config", folder / "transfers")


CONTENDERS = {
    "syncd": lambda site: once_seconds(site.agent),
    "pipeline": Site.pipeline,
    "curl": curl_seconds,
}


@row("first-sync")
def first_sync(bench):
    """The first sync of 1,000 objects."""
    times = {name: [] for name in CONTENDERS}
    order = list(CONTENDERS)
    for _ in range(bench.runs):
        cluster = bench.cluster()
        curl_seconds(Site(bench, cluster, 200, "warm-up"))
        for name in order:
            times[name].append(CONTENDERS[name](Site(bench, cluster, 1000, name)))
        cluster.stop()
        order.append(order.pop(0))  # Each in turn meets the emptiest server.
    ours, pipeline, curl = (statistics.median(times[name]) for name in CONTENDERS)
    yield Result("first sync, 1,000 objects", ours, pipeline, "pipeline", factor=4)
    yield Result("  beside ready-made bodies", ours, curl, "curl", limit=1.5 * curl)
