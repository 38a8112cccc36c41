"""What a row needs. A row is a generator of Results, under @row, in any module of bench/rows."""
import itertools
import statistics
import subprocess
import time
from dataclasses import dataclass
from typing import Callable, Optional

from support.agent import Agent
from support.cluster import Cluster
from support.host import SYNCCTL, SYNCD, direct_environment
from support.repository import Repository


@dataclass
class Result:
    work: str
    ours: float
    peer: Optional[float] = None
    peer_name: str = ""
    unit: str = "s"
    factor: Optional[float] = None  # The target: peer / ours is at least this.
    limit: Optional[float] = None  # The target: ours is at most this.


@dataclass
class Row:
    measure: Callable
    wide: bool


class Skip(Exception):
    """The row cannot be measured on this machine."""


ROWS = {}


def row(name, wide=False):
    """The function's docstring is its line in --help. A wide row runs only when asked for."""
    def register(measure):
        ROWS[name] = Row(measure, wide)
        return measure
    return register


def seconds(*command, expect=(0,)):
    """The wall time of one run of a command."""
    environment = direct_environment()
    start = time.perf_counter()
    result = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE,
                            env=environment)
    elapsed = time.perf_counter() - start
    assert result.returncode in expect, f"{command}: {result.stderr.decode()[-2000:]}"
    return elapsed


def peak_mib(*command):
    """Through GNU time, because a child of Python starts with Python's own peak."""
    result = subprocess.run(["/usr/bin/time", "--format=%M", *command], check=True,
                            stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
    return int(result.stderr.split()[-1]) / 1024


def median(measure, runs):
    return statistics.median(measure() for _ in range(runs))


def once_seconds(agent, *arguments, **options):
    agent.write_config()
    return seconds(SYNCD, "--config", agent.config_file, "--once", *arguments, **options)


def ctl_seconds(agent, *arguments, **options):
    return seconds(SYNCCTL, "--config", agent.config_file, *arguments, **options)


def pipeline_seconds(folder, kubeconfig):
    script = ('set -o pipefail; kustomize build "$1" | kubectl --kubeconfig "$2" '
              '--cache-dir "$2.cache" apply --server-side --force-conflicts -f -')
    return seconds("bash", "-c", script, "-", folder, kubeconfig)


class Bench:
    """One row's scratch folder, clusters and agents. They all go when the row ends."""

    def __init__(self, folder, runs, cleanup):
        self.runs = runs
        self.quick_runs = 5 * runs  # For what takes milliseconds.
        self.cleanup = cleanup
        self._folders = (folder / str(number) for number in itertools.count())

    def folder(self):
        return next(self._folders)

    def repository(self):
        return Repository(self.folder())

    def cluster(self):
        return self.cleanup.enter_context(Cluster(self.folder()))

    def agent(self, kubeconfig, url):
        agent = Agent(self.folder(), kubeconfig, url)
        self.cleanup.callback(agent.kill)
        return agent
