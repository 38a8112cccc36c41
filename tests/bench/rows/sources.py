"""The cost of following a repository for a long time, and of meeting one that is already long."""
import subprocess
from pathlib import Path

from bench.harness import Result, ctl_seconds, once_seconds, row
from support.git_http import GitHttpServer
from support.manifests import Manifests, to_yaml
from support.observe import descriptor_count

FILES = 20


def add_commits(repo, numbers):
    """Each changes one of the app's files."""
    stream = []
    for number in numbers:
        name = f"part{number % FILES}"
        text = to_yaml(Manifests("default").config_map(name, version=str(number)))
        parent = "from refs/heads/main^0\n" if number == numbers[0] > 0 else ""
        stream.append(
            f"commit refs/heads/main\ncommitter Test <test@example.com> {1700000000 + number} +0000"
            f"\ndata <<END\nChange {number}\nEND\n{parent}M 644 inline app/{name}.yaml\n"
            f"data <<END\n{text}END\n")
    repo.git("fast-import", "--quiet", stdin="".join(stream))


def disk_kib(path):
    return int(subprocess.check_output(["du", "-sk", path]).split()[0])


def new_site(bench, cluster, url, app):
    agent = bench.agent(cluster.kubeconfig, url)
    agent.add_app(app, "app", namePrefix=f"{app}-")
    return agent


@row("commits", wide=True)
def commits_one_at_a_time(bench):
    """Disk and descriptors after 2,000 commits, fetched one at a time."""
    cluster, repo = bench.cluster(), bench.repository()
    server = GitHttpServer(repo.path.parent)
    bench.cleanup.callback(server.close)
    url = f"{server.url}/{repo.path.name}"
    add_commits(repo, range(FILES))
    old = new_site(bench, cluster, url, "old").start()
    descriptors = []
    for number in range(FILES, FILES + 2000):
        add_commits(repo, [number])
        old.sync()
        descriptors.append(descriptor_count(old.daemon.pid))
    old.stop()
    fresh = new_site(bench, cluster, url, "fresh")
    fresh.once()

    for what, part in (("mirror", Path("mirrors")), ("state folder", Path())):
        size = disk_kib(fresh.state / part)
        yield Result(f"{what}, fresh", size, unit="KiB")
        yield Result(f"{what} after 2,000 commits", disk_kib(old.state / part), unit="KiB",
                     limit=3 * size)
    # The limit is the figure at half way, when the connections of the first sync have closed.
    yield Result("descriptors after 2,000 commits", min(descriptors[-10:]), unit="",
                 limit=min(descriptors[990:1000]))


@row("history", wide=True)
def long_history(bench):
    """Histories of 2,000 and 20,000 commits, from a path and from a bundle."""
    cluster = bench.cluster()
    for count in (2000, 20000):
        repo = bench.repository()
        add_commits(repo, range(count))
        repo.git("bundle", "create", "all.bundle", "main")
        carried = new_site(bench, cluster, "unused", f"bundle{count}")
        del carried.source["url"]
        carried.source["inbox"] = str(repo.path)
        yield Result(f"first sync from a bundle of {count:,} commits", once_seconds(carried))
        local = new_site(bench, cluster, repo.path, f"path{count}")
        yield Result(f"first sync from a path with {count:,} commits", once_seconds(local))
        local.start().sync()
        add_commits(repo, [count])
        yield Result(f"one commit after {count:,}", ctl_seconds(local, "sync"))
        local.stop()
