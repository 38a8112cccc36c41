"""A real sshd on loopback, and the keys for logging in and for signing."""
import getpass
import os
import shutil
import socket
import subprocess
from pathlib import Path

from support.host import free_port, halt, spawn, wait_until


def make_key(path: Path, kind="ed25519"):
    """Returns the public half."""
    size = ["-b", "2048"] if kind == "rsa" else []
    subprocess.run(["ssh-keygen", "-q", "-t", kind, *size, "-N", "", "-C", "", "-f", path],
                   check=True)
    return Path(f"{path}.pub").read_text().strip()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class SshServer:
    """It lets the current user in with `key`. Both its keys are of the given kind."""

    def __init__(self, folder: Path, kind="ed25519", old_protocol=False):
        folder.mkdir()
        self.port = free_port()
        self.key = folder / "user"
        self.known_hosts = folder / "known_hosts"
        (folder / "authorized").write_text(make_key(self.key, kind))
        self.known_hosts.write_text(f"[127.0.0.1]:{self.port} {make_key(folder / 'host', kind)}")
        (folder / "config").write_text("\n".join([
            f"ListenAddress 127.0.0.1:{self.port}", f"HostKey {folder}/host", "PidFile none",
            f"AuthorizedKeysFile {folder}/authorized", "StrictModes no", "UsePAM no",
            "PasswordAuthentication no", "KexAlgorithms curve25519-sha256",
            "" if old_protocol else "AcceptEnv GIT_PROTOCOL", ""]))
        if os.getuid() == 0:
            os.makedirs("/run/sshd", exist_ok=True)
        program = shutil.which("sshd") or "/usr/sbin/sshd"
        self.process = spawn([program, "-D", "-e", "-f", folder / "config"], folder / "log")
        wait_until(lambda: is_listening(self.port), (folder / "log").read_text)

    def url(self, path):
        return f"ssh://{getpass.getuser()}@127.0.0.1:{self.port}{path}"

    def auth(self):
        return {"sshKeyFile": str(self.key), "knownHostsFile": str(self.known_hosts)}

    def close(self):
        halt(self.process)


class Signer:
    """An SSH key that signs commits and tags."""

    def __init__(self, path: Path):
        self.key = path
        self.allowed_signers = Path(f"{path}.allowed")
        self.allowed_signers.write_text(f"test@example.com {make_key(path)}\n")

    def sign_for(self, repo):
        repo.git("config", "gpg.format", "ssh")
        repo.git("config", "user.signingKey", self.key)
        repo.git("config", "commit.gpgSign", "true")
