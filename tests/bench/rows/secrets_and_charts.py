"""A commit that leaves encrypted files and charts alone must not run sops or helm again."""
import itertools

from bench.harness import Result, ctl_seconds, median, row
from support.flux import AgeKey
from support.manifests import Manifests

TEMPLATE = "{apiVersion: v1, kind: ConfigMap, metadata: {name: '{{ .Release.Name }}'}}"


def measure(bench, count):
    make, repo = Manifests("default"), bench.repository()
    key = AgeKey(bench.folder().with_suffix(".key"))
    secrets = {f"secret{n}.yaml": key.encrypt(make.secret(f"s{n}", k="v")) for n in range(count)}
    repo.commit({
        **secrets, "plain.yaml": make.config_map("plain"),
        "charts/web/Chart.yaml": {"apiVersion": "v2", "name": "web", "version": "1.0.0"},
        "charts/web/templates/a.yaml": TEMPLATE,
        "kustomization.yaml": {
            "resources": [*secrets, "plain.yaml"],
            "helmCharts": [{"name": "web", "releaseName": f"web{n}"} for n in range(count)]}})
    cluster = bench.cluster()
    agent = bench.agent(cluster.kubeconfig, repo.path)
    agent.add_app("site", ".", helm=True, decryption={"keyFile": str(key.path)})
    agent.start().sync()
    versions = itertools.count()

    def change_another_file():
        repo.commit({"plain.yaml": make.config_map("plain", k=str(next(versions)))})
        return ctl_seconds(agent, "sync")

    elapsed = median(change_another_file, bench.runs)
    agent.stop()
    cluster.stop()
    return elapsed


@row("sops-helm", wide=True)
def secrets_and_charts(bench):
    """One plain file changes in an app with 3 and 30 encrypted files and charts."""
    small = measure(bench, 3)
    yield Result("one change beside 3 SOPS files and 3 charts", small)
    yield Result("one change beside 30 SOPS files and 30 charts", measure(bench, 30),
                 limit=12 * small)
