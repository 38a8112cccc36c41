"""Flux's documents, and files encrypted by the real sops."""
import subprocess
from pathlib import Path

from support.host import direct_environment
from support.manifests import to_yaml


def document(api_version, kind, name, namespace, spec):
    return {"apiVersion": api_version, "kind": kind,
            "metadata": {"name": name, "namespace": namespace}, "spec": spec}


def kustomization(name, path, namespace="flux-system", source="flux-system", **spec):
    return document("kustomize.toolkit.fluxcd.io/v1", "Kustomization", name, namespace, {
        "interval": "10m", "path": path, "prune": True,
        "sourceRef": {"kind": "GitRepository", "name": source}, **spec})


def git_repository(name, url, namespace="flux-system", **spec):
    return document("source.toolkit.fluxcd.io/v1", "GitRepository", name, namespace,
                    {"interval": "1h", "url": url, "ref": {"branch": "main"}, **spec})


def output_of(*command, stdin=None, **variables):
    result = subprocess.run([*map(str, command)], input=stdin, capture_output=True,
                            env={**direct_environment(), **variables})
    assert result.returncode == 0, result.stderr.decode()
    return result.stdout


class AgeKey:
    def __init__(self, path: Path):
        self.path = path
        output_of("age-keygen", "--output", path)
        self.recipient = output_of("age-keygen", "-y", path).decode().strip()

    def encrypt(self, content, file_type="yaml", only=None):
        """`content` is bytes or manifests, of which only data and stringData are encrypted."""
        if not isinstance(content, bytes):
            content, only = to_yaml(content).encode(), only or "^(data|stringData)$"
        return self._sops(content, file_type, "--encrypt", "--age", self.recipient,
                          *(["--encrypted-regex", only] if only else []))

    def decrypt(self, content, file_type):
        return self._sops(content, file_type, "--decrypt")

    def _sops(self, content, file_type, *options):
        return output_of("sops", "--config", "/dev/null", *options, "--input-type", file_type,
                         "--output-type", file_type, "/dev/stdin", stdin=content,
                         SOPS_AGE_KEY_FILE=str(self.path))
