"""A throwaway control plane on loopback: real etcd and kube-apiserver, with an audit log."""
import base64
import json
import secrets
import subprocess
from pathlib import Path

from support.audit import Audit
from support.host import direct_environment, free_port, halt, spawn, wait_until
from support.kube import Kube

AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "rules": [
        {"level": "None", "users": ["admin", "system:apiserver"]},
        {"level": "Metadata"},
    ],
}


class Cluster:
    """Two users may do anything: "admin", for the test, and "agent", whose requests are audited."""

    def __init__(self, folder: Path):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.port, self.etcd_port = free_port(), free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.certificate = folder / "tls.crt"  # Also the authority for client certificates.
        self.key = folder / "tls.key"
        self.tokens = {user: secrets.token_hex(16) for user in ("admin", "agent")}
        self.etcd = self.apiserver = self.controllers = None
        self._write_files()
        self.admin_kubeconfig = self.write_kubeconfig(folder / "admin.kubeconfig",
                                                      token=self.tokens["admin"])
        self.kubeconfig = self.write_kubeconfig(folder / "agent.kubeconfig")

    def __enter__(self):
        try:
            self._start_etcd()
            self.resume()
        except BaseException:
            self.stop()
            raise
        return self

    def __exit__(self, *_):
        self.stop()

    def stop(self):
        for process in (self.controllers, self.apiserver, self.etcd):
            halt(process)

    def pause(self):
        """Kills the API server only. Its data and port stay for resume()."""
        halt(self.apiserver)
        self.apiserver = None

    def resume(self):
        if not self.apiserver:
            self.apiserver = self._spawn("kube-apiserver", *self._apiserver_flags())
            wait_until(self._is_ready, f"the API server; see {self.folder}", timeout=120)

    def start_controllers(self, *names):
        """Runs kube-controller-manager: the named controllers, or else its default set."""
        self.stop_controllers()
        self.controllers = self._spawn(
            "kube-controller-manager", f"--kubeconfig={self.admin_kubeconfig}",
            "--leader-elect=false", "--secure-port=0", f"--controllers={','.join(names) or '*'}",
            f"--service-account-private-key-file={self.key}")

    def stop_controllers(self):
        halt(self.controllers)
        self.controllers = None

    def client(self, namespace="default"):
        return Kube(self, namespace)

    def audit(self):
        return Audit(self.folder / "audit.log")

    def write_kubeconfig(self, path: Path, server=None, token=None, user=None):
        """`server` may be a proxy that holds our certificate; `user` replaces the credentials."""
        authority = base64.b64encode(self.certificate.read_bytes()).decode()
        path.write_text(json.dumps({
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": "test",
            "clusters": [{"name": "test", "cluster": {
                "server": server or self.url, "certificate-authority-data": authority}}],
            "users": [{"name": "test", "user": user or {"token": token or self.tokens["agent"]}}],
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
        }, indent=2))
        return path

    def _write_files(self):
        subprocess.run(
            ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
             "-nodes", "-days", "36500", "-subj", "/CN=test",
             "-addext", "subjectAltName=IP:127.0.0.1",
             "-keyout", self.key, "-out", self.certificate], check=True, capture_output=True)
        (self.folder / "tokens.csv").write_text("".join(
            f"{token},{user},{user},system:masters\n" for user, token in self.tokens.items()))
        (self.folder / "audit-policy.json").write_text(json.dumps(AUDIT_POLICY))

    def _spawn(self, program, *arguments):
        return spawn([program, *arguments], self.folder / f"{program}.log",
                     env=direct_environment())

    def _start_etcd(self):
        client, peer = f"http://127.0.0.1:{self.etcd_port}", f"http://127.0.0.1:{free_port()}"
        self.etcd = self._spawn(
            "etcd", f"--data-dir={self.folder / 'etcd'}", "--logger=zap", "--unsafe-no-fsync",
            "--heartbeat-interval=20", "--election-timeout=100",
            f"--listen-client-urls={client}", f"--advertise-client-urls={client}",
            f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}")

    def _apiserver_flags(self):
        return [
            f"--etcd-servers=http://127.0.0.1:{self.etcd_port}",
            "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
            f"--secure-port={self.port}", "--endpoint-reconciler-type=none",
            # Without this the server dials the Service addresses of webhooks and APIServices.
            "--enable-aggregator-routing",
            "--service-cluster-ip-range=10.96.0.0/16", "--allow-privileged",
            f"--tls-cert-file={self.certificate}", f"--tls-private-key-file={self.key}",
            f"--client-ca-file={self.certificate}", "--authorization-mode=RBAC",
            f"--token-auth-file={self.folder / 'tokens.csv'}",
            "--service-account-issuer=https://test.invalid",
            f"--service-account-key-file={self.certificate}",
            f"--service-account-signing-key-file={self.key}",
            "--disable-admission-plugins=ServiceAccount",
            f"--audit-policy-file={self.folder / 'audit-policy.json'}",
            f"--audit-log-path={self.folder / 'audit.log'}", "--audit-log-maxsize=10000",
        ]

    def _is_ready(self):
        assert self.apiserver.poll() is None, f"the API server has exited; see {self.folder}"
        try:
            return self.client().send("GET", "/readyz")[0] == 200
        except OSError:
            return False
