"""`syncctl build` beside `kustomize build`."""
import statistics
from dataclasses import dataclass

from bench import sites
from bench.harness import Result, Skip, median, peak_mib, row, seconds
from support.corpus import real_trees, unpack
from support.host import SYNCCTL
from support.repository import write_files

SLOW_SECONDS = 0.1


def written(bench, files):
    folder = bench.folder()
    write_files(folder, files)
    return folder / sites.ROOT


def build_seconds(program, runs, *arguments):
    return median(lambda: seconds(program, "build", *arguments), runs)


@row("build")
def generated_site(bench):
    """Render 1,000 and 10,000 objects."""
    small, large = (written(bench, sites.services(objects)) for objects in (1000, 10000))
    ours = build_seconds(SYNCCTL, bench.quick_runs, small)
    yield Result("build, 1,000 objects", ours, build_seconds("kustomize", bench.runs, small),
                 "kustomize", factor=75)
    yield Result("build, 10,000 objects", build_seconds(SYNCCTL, bench.quick_runs, large),
                 limit=12 * ours)


@row("build-shapes", wide=True)
def shapes(bench):
    """Render sites of other shapes, small and ten times the size."""
    for shape in (sites.one_file, sites.many_patches, sites.many_replacements,
                  sites.many_components, sites.many_generators):
        name = shape.__name__.replace("_", " ")
        small, large = (written(bench, shape(objects)) for objects in (400, 4000))
        ours = build_seconds(SYNCCTL, bench.quick_runs, small)
        yield Result(f"build, {name}, 400 objects", ours, build_seconds("kustomize", 1, small),
                     "kustomize")
        yield Result(f"build, {name}, 4,000 objects", build_seconds(SYNCCTL, bench.runs, large),
                     limit=12 * ours)
    crds = written(bench, sites.large_crds(12))
    yield Result("build, 12 MB of CRDs", build_seconds(SYNCCTL, bench.runs, crds),
                 build_seconds("kustomize", bench.runs, crds), "kustomize")


@dataclass
class RealRoot:
    arguments: list
    ours: float
    peer: float


def real_roots(bench):
    for tree in real_trees():
        folder = unpack(tree["archive"], bench.folder())
        for root in tree["roots"]:
            if root["sha256"]:
                arguments = [*root["flags"], folder / root["path"]]
                yield RealRoot(arguments, build_seconds(SYNCCTL, bench.runs, *arguments),
                               build_seconds("kustomize", bench.runs, *arguments))


@row("build-real")
def real(bench):
    """Render each root of the public repositories."""
    if not real_trees():
        raise Skip("the public manifests are not beside the repository")
    roots = list(real_roots(bench))
    worst = min(roots, key=lambda root: root.peer / root.ours)
    yield Result(f"build, the worst of {len(roots)} real roots", worst.ours, worst.peer,
                 "kustomize", factor=2.5)

    slow = [root for root in roots if root.peer >= SLOW_SECONDS]
    mean = statistics.geometric_mean
    yield Result(f"build, the {len(slow)} slow real roots, geometric mean",
                 mean(root.ours for root in slow), mean(root.peer for root in slow),
                 "kustomize", factor=25)
    ours, peer = (mean(peak_mib(program, "build", *root.arguments) for root in slow)
                  for program in (SYNCCTL, "kustomize"))
    yield Result("  peak memory", ours, peer, "kustomize", unit="MiB", factor=3)
