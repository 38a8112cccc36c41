"""A generated site in a repository, with an agent and a namespace in a cluster."""
import itertools

from bench import sites
from bench.harness import ctl_seconds, pipeline_seconds


class Site:
    def __init__(self, bench, cluster, objects, namespace="site", kubeconfig=None):
        self.kubeconfig = kubeconfig or cluster.kubeconfig
        self.kube = cluster.client(namespace)
        self.kube.create_namespace(namespace)
        self.repo = bench.repository()
        self.repo.commit(sites.services(objects, namespace))
        self.root = self.repo.path / sites.ROOT
        self.agent = bench.agent(self.kubeconfig, self.repo.path)
        self.agent.add_app(namespace, sites.ROOT)
        self._tags = itertools.count(2)

    def start(self):
        self.agent.start().sync()
        return self

    def change_one_object(self):
        self.repo.commit(sites.base("service1", next(self._tags)))

    def sync_one_change(self):
        self.change_one_object()
        return ctl_seconds(self.agent, "sync")

    def pipeline(self):
        return pipeline_seconds(self.root, self.kubeconfig)
