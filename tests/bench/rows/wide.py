"""Other work, small and at ten times the size: no cost may grow faster than its job."""
from bench import sites
from bench.harness import Result, ctl_seconds, median, once_seconds, pipeline_seconds, row
from bench.installed import Site
from support.delay import DelayProxy


def small_and_large(bench, sizes, measure):
    """`measure(bench, cluster, size)` gives {work: seconds}; `work` has a place for the size."""
    figures = []
    for size in sizes:
        cluster = bench.cluster()
        figures.append(measure(bench, cluster, size))
        cluster.stop()
    for work, small in figures[0].items():
        yield Result(work.format(sizes[0]), small)
        yield Result(work.format(sizes[1]), figures[1][work], limit=12 * small)


def measure_apps(bench, cluster, count):
    repo = bench.repository()
    agent = bench.agent(cluster.kubeconfig, repo.path)
    files = {}
    for name in sites.names(4 * count):
        files.update(sites.base(name))
        agent.add_app(name, f"bases/{name}", targetNamespace="default")
    repo.commit(files)
    first = once_seconds(agent)
    agent.start().sync()
    tags = iter(range(2, 1000))

    def change_one():
        repo.commit(sites.base("service1", next(tags)))
        return ctl_seconds(agent, "sync")

    figures = {"first sync of {:,} apps": first,
               "one of {:,} apps changed": median(change_one, bench.runs),
               "status of {:,} apps": median(lambda: ctl_seconds(agent, "status"), bench.runs)}
    agent.stop()
    return figures


@row("apps", wide=True)
def many_apps(bench):
    """20 and 200 apps on one source."""
    yield from small_and_large(bench, (20, 200), measure_apps)


def measure_prune(bench, cluster, count):
    site = Site(bench, cluster, count + 4).start()
    site.repo.commit(sites.overlay(4, "site"), "Close the site\n\nSyncd-Prune: site")
    elapsed = ctl_seconds(site.agent, "sync")
    assert len(site.kube.names("Deployment")) == 1
    site.agent.stop()
    return {"pruning {:,} objects": elapsed}


@row("prune", wide=True)
def prune(bench):
    """Prune 500 and 5,000 objects."""
    yield from small_and_large(bench, (500, 5000), measure_prune)


@row("crds", wide=True)
def large_crds(bench):
    """Sync 12 MB of CRDs."""
    repo = bench.repository()
    repo.commit(sites.large_crds(12))
    cluster = bench.cluster()
    pipeline = pipeline_seconds(repo.path / sites.ROOT, cluster.kubeconfig)
    cluster.stop()
    agent = bench.agent(bench.cluster().kubeconfig, repo.path)
    agent.add_app("crds", sites.ROOT)
    yield Result("first sync, 12 MB of CRDs", once_seconds(agent), pipeline, "pipeline")
    yield Result("  again, with nothing changed", median(lambda: once_seconds(agent), bench.runs))


@row("far", wide=True)
def far_server(bench):
    """An API server 100 ms away."""
    cluster = bench.cluster()
    proxy = bench.cleanup.enter_context(DelayProxy(cluster.port, round_trip=0.1))
    kubeconfig = cluster.write_kubeconfig(cluster.folder / "far", f"https://127.0.0.1:{proxy.port}")
    small, twin, large = (Site(bench, cluster, objects, name, kubeconfig) for objects, name in
                          ((100, "small"), (100, "twin"), (1000, "large")))
    ours = once_seconds(small.agent)
    yield Result("first sync 100 ms away, 100 objects", ours, twin.pipeline(), "pipeline")
    yield Result("first sync 100 ms away, 1,000 objects", once_seconds(large.agent),
                 limit=12 * ours)
    yield Result("  one object changed", median(large.start().sync_one_change, bench.runs))
