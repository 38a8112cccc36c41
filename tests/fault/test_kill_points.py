"""syncd is killed at step 1 of a sync, then at step 2, and so on, until a sync runs to its end.

The sync creates, changes, moves and prunes. After each kill, the next run meets either the same
commit or a newer one that takes back what the killed sync may have created.
"""
import itertools
import signal

import pytest

from support.host import PATIENCE
from support.manifests import Manifests
from support.observe import integrity_check
from support.repository import Repository

# Each test takes every fourth step, so that the processes share the work.
LANES = 4


class Trial:
    def __init__(self, folder, new_agent, cluster, kubeconfig, name):
        self.kube = cluster.client(name)
        self.kube.create_namespace(name)
        self.make = make = Manifests(name)
        self.repo = Repository(folder / name)
        self.agent = new_agent(kubeconfig, self.repo.path)
        self.agent.add_app(f"{name}-from", "from")
        self.receiver = self.agent.add_app(f"{name}-to", "to")

        self.repo.commit({"to/kept.yaml": make.config_map("kept"), **{
            f"from/{key}.yaml": make.config_map(key) for key in ("changed", "moved", "pruned")}})
        self.agent.once()
        self.uids = self.lasting_uids()
        self.repo.commit({
            "from/created.yaml": [make.config_map("created"), make.secret("created", key="value")],
            "from/changed.yaml": make.config_map("changed", key="new"),
            "from/moved.yaml": None, "to/moved.yaml": make.config_map("moved"),
            "from/pruned.yaml": None})

    def lasting_uids(self):
        return {key: self.kube.uid(f"ConfigMap/{key}") for key in ("kept", "changed", "moved")}

    def was_killed(self, **environment):
        """Runs the sync that is to be interrupted."""
        plain = self.agent.environment
        self.agent.environment = {**plain, **environment}
        self.agent.start("--once", wait=False)
        self.agent.environment = plain
        status = self.agent.daemon.wait(3 * PATIENCE)
        self.agent.daemon = None
        assert status in (0, -signal.SIGKILL), self.agent.log()
        return status != 0

    def check_recovery(self, takes_back):
        if takes_back:
            self.repo.commit({"from/created.yaml": None})
        self.agent.once()
        created = set() if takes_back else {"created"}
        assert self.kube.names("ConfigMap") == {*self.uids, *created}
        assert self.kube.names("Secret") == created
        assert self.lasting_uids() == self.uids
        assert self.kube.data("changed") == {"key": "new"}
        assert self.kube.managers("ConfigMap/moved") == {f"syncd/{self.receiver}"}
        assert integrity_check(self.agent.state) == "ok"


@pytest.fixture(params=[pytest.param(True, id="newer commit"),
                        pytest.param(False, id="same commit", marks=pytest.mark.soak)])
def sweep(request, tmp_path, new_agent, cluster, name):
    """Takes a function that runs a trial's sync with a kill at a step."""
    def run(lane, kubeconfig, interrupt):
        for kills, step in enumerate(itertools.count(lane + 1, LANES)):
            print(f"step {step}")
            trial = Trial(tmp_path, new_agent, cluster, kubeconfig, f"{name}-{step}")
            was_killed = interrupt(trial, step)
            trial.check_recovery(takes_back=request.param)
            if not was_killed:
                print(f"{kills} kill points")
                assert kills > 0
                return
    return run


@pytest.mark.parametrize("lane", range(LANES))
def test_a_kill_at_every_request(sweep, proxy, cluster, tmp_path, lane):
    def interrupt(trial, step):
        def kill(exchange):
            exchange.ask_server()  # The server commits, and syncd never learns of it.
            if daemon := trial.agent.daemon:
                daemon.kill()
            exchange.cut()

        numbers = itertools.count(1)
        proxy.inject(kill, when=lambda _: next(numbers) == step)
        was_killed = trial.was_killed()
        proxy.heal()
        return was_killed

    sweep(lane, cluster.write_kubeconfig(tmp_path / "kubeconfig", proxy.url), interrupt)


@pytest.mark.parametrize("lane", range(LANES))
def test_a_kill_at_every_database_commit(sweep, shim, cluster, lane):
    sweep(lane, cluster.kubeconfig,
          lambda trial, step: trial.was_killed(**shim, SHIM_KILL_AT=str(step)))
