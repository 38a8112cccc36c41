"""The means of injecting faults."""
import subprocess
from pathlib import Path

import pytest

from support.proxy import FaultProxy


@pytest.fixture
def proxy(cluster):
    with FaultProxy(cluster) as serving:
        yield serving


@pytest.fixture
def proxied(agent, proxy, cluster):
    """The agent, reaching the cluster through the proxy."""
    agent.use_kubeconfig(cluster.write_kubeconfig(agent.folder / "kubeconfig", proxy.url))
    return agent


@pytest.fixture(scope="session")
def shim(tmp_path_factory):
    """The environment that loads shim.c."""
    library = tmp_path_factory.mktemp("shim") / "shim.so"
    subprocess.run(["cc", "-std=gnu23", "-D_GNU_SOURCE", "-O2", "-shared", "-fPIC", "-o", library,
                    Path(__file__).with_name("shim.c")], check=True)
    return {"LD_PRELOAD": str(library), "ASAN_OPTIONS": "verify_asan_link_order=0"}
