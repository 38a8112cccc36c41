"""Fixtures for the black-box tests. docs/testing.md shows how they fit together."""
import contextlib
import os
import secrets
import shutil

import pytest

pytest.register_assert_rewrite("support")

from support.agent import Agent  # noqa: E402
from support.cluster import Cluster  # noqa: E402
from support.manifests import Manifests  # noqa: E402
from support.repository import Repository  # noqa: E402

# Objects of these kinds would slow or disturb later tests on the shared cluster.
CLUSTER_WIDE = (
    "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations",
    "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations",
    "/apis/apiregistration.k8s.io/v1/apiservices",
    "/apis/apiextensions.k8s.io/v1/customresourcedefinitions",
)


def pytest_runtest_setup(item):
    if item.get_closest_marker("soak") and not os.environ.get("SYNCD_SOAK"):
        pytest.skip("a long form: `make soak` runs it")


def throwaway_cluster(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    with Cluster(folder) as started:
        yield started
    shutil.rmtree(folder / "etcd")


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    """Shared by all the tests of this process."""
    yield from throwaway_cluster(tmp_path_factory)


@pytest.fixture(scope="session")
def second_cluster(tmp_path_factory):
    yield from throwaway_cluster(tmp_path_factory)


@pytest.fixture
def empty_cluster(tmp_path_factory):
    """For this test alone. It takes seconds to start."""
    yield from throwaway_cluster(tmp_path_factory)


@pytest.fixture
def controllers(cluster):
    """Call it with the names of the kube-controller-manager controllers to run in this test."""
    yield cluster.start_controllers
    cluster.stop_controllers()


@pytest.fixture
def name():
    """Unique to the test: its namespace, its first app, and part of its CRDs' group."""
    return f"t{secrets.token_hex(4)}"


@pytest.fixture
def kube(cluster, name):
    """A client in the test's new namespace. Webhooks and APIs with `name` in theirs go after it."""
    client = cluster.client(name)
    client.create_namespace(name)
    yield client
    cluster.resume()
    for collection in CLUSTER_WIDE:
        for item in client.request("GET", collection)["items"]:
            if name in item["metadata"]["name"]:
                client.send("DELETE", f"{collection}/{item['metadata']['name']}")


@pytest.fixture
def make(name):
    return Manifests(name)


@pytest.fixture
def audit(cluster):
    return cluster.audit()


@pytest.fixture
def repo(tmp_path):
    return Repository(tmp_path / "repo")


@pytest.fixture
def new_agent(tmp_path):
    """Call it with a kubeconfig and a url for an Agent with no app. It needs no cluster."""
    with contextlib.ExitStack() as cleanup:
        agents = []

        def build(kubeconfig, url):
            agents.append(Agent(tmp_path / f"agent{len(agents)}", kubeconfig, url))
            cleanup.callback(agents[-1].close)
            return agents[-1]

        yield build


@pytest.fixture
def agent(kube, new_agent, cluster, repo, name):
    """Not yet started, with one app, `name`, at the path "app" of `repo`."""
    built = new_agent(cluster.kubeconfig, repo.path)
    built.add_app(name, "app")
    return built
