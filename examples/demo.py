"""A tour of syncd on a throwaway cluster, which is removed afterwards. Run `make demo`."""
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from support.agent import Agent
from support.cluster import Cluster
from support.host import SYNCCTL
from support.repository import Repository

EXAMPLES = Path(__file__).parent
OVERLAY = "overlays/edge/kustomization.yaml"


def heading(text: str) -> None:
    print(f"\n### {text}", flush=True)


class Tour:
    def __init__(self, folder: Path, cluster: Cluster) -> None:
        self.kube = cluster.client("shop")
        self.repo = Repository(folder / "fleet")
        for part in ("base", "overlays"):
            shutil.copytree(EXAMPLES / part, self.repo.path / part)
        self.agent = Agent(folder / "agent", cluster.kubeconfig, self.repo.path)
        self.agent.source["interval"] = "500ms"
        self.agent.add_app("shop", "overlays/edge")
        self.agent.add_app("staging", "overlays/staging")

    def syncctl(self, *arguments: str, expect: int = 0) -> None:
        """Writes straight to the terminal, so that the colours show."""
        print(f"\n$ syncctl {shlex.join(arguments)}", flush=True)
        status = subprocess.call([SYNCCTL, "--config", self.agent.config_file, *arguments])
        if status != expect:
            raise SystemExit(f"demo: syncctl exited with {status}\n{self.agent.log()}")

    def kubectl(self, *arguments: str) -> None:
        print(f"\n$ kubectl -n shop {shlex.join(arguments)}")
        print(self.kube.kubectl(*arguments).rstrip(), flush=True)

    def edit_overlay(self, old: str, new: str) -> None:
        path = self.repo.path / OVERLAY
        path.write_text(path.read_text().replace(old, new))

    def commit(self, message: str) -> str:
        print(f"\n$ git commit -am {shlex.quote(message)}", flush=True)
        return str(self.repo.commit(message=message))

    def first_sync(self) -> None:
        heading("syncd starts, and brings two overlays of examples/ into the empty cluster")
        revision = self.repo.commit(message="Open the shop")
        self.agent.start()
        for app in ("shop", "staging"):
            self.agent.wait_synced(revision, app)
        self.syncctl("status")

    def new_commit(self) -> None:
        heading("A new image: see what it would change, commit it, and it arrives")
        self.edit_overlay('newTag: "1.27"', 'newTag: "1.28"')
        self.syncctl("diff", "shop", "--local", str(self.repo.path), expect=1)
        self.agent.wait_synced(self.commit("Update nginx"))
        self.syncctl("history", "shop")

    def blame(self) -> None:
        heading("Every field knows the file, line and step that wrote it")
        self.syncctl("blame", "deployment/web", "-n", "shop")

    def drift(self) -> None:
        heading("Someone scales by hand. A watch sees it, and syncd puts it back")
        self.kubectl("scale", "deployment/web", "--replicas=9")
        self.agent.wait_until(lambda: self.kube.get("Deployment/web")["spec"]["replicas"] == 2)
        self.agent.wait_synced()
        self.syncctl("blame", "deployment/web", "spec.replicas", "-n", "shop")

    def held_deletion(self) -> None:
        heading("A commit drops the volume of orders. syncd holds that deletion for a person")
        self.edit_overlay("  - orders.yaml\n", "")
        self.agent.wait_state("OutOfSync", self.commit("Tidy up"))
        self.syncctl("status", "shop", expect=1)
        self.kubectl("get", "persistentvolumeclaims", "-o", "name")

    def run(self) -> None:
        try:
            self.first_sync()
            self.new_commit()
            self.blame()
            self.drift()
            self.held_deletion()
        finally:
            self.agent.kill()


def main() -> None:
    heading("Starting etcd and kube-apiserver on loopback")
    with tempfile.TemporaryDirectory(prefix="syncd-demo-") as scratch:
        with Cluster(Path(scratch) / "cluster") as cluster:
            Tour(Path(scratch), cluster).run()
    heading("The cluster and its files are gone. README.md shows how to run syncd on yours")


if __name__ == "__main__":
    main()
