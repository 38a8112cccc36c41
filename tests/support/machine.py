"""A throwaway machine: real systemd as PID 1 of its own namespaces, on the host's loopback."""
import os
import subprocess
from pathlib import Path

from support.host import PATIENCE, halt, spawn, wait_until

BOOT = Path(__file__).with_name("boot-systemd")
UNSHARE = ["unshare", "--mount", "--pid", "--uts", "--ipc", "--cgroup", "--fork", "--kill-child",
           "--mount-proc"]
JOIN_CGROUP = 'echo $$ >"$0/cgroup.procs" && exec "$@"'


def own_cgroup():
    mounts = [line.split() for line in Path("/proc/mounts").read_text().splitlines()]
    root = next((mount[1] for mount in mounts if mount[2] == "cgroup2"), None)
    lines = Path("/proc/self/cgroup").read_text().splitlines()
    return root and Path(root + next(line[3:] for line in lines if line.startswith("0::")))


def why_no_machine():
    """None if one can be booted here."""
    if os.geteuid() != 0:
        return "booting systemd needs root"
    if not own_cgroup() or not os.access(own_cgroup(), os.W_OK):
        return "there is no writable cgroup2 hierarchy"
    if "overlay" not in Path("/proc/filesystems").read_text():
        return "the kernel has no overlayfs"
    trial = subprocess.run([*UNSHARE, "true"], capture_output=True, text=True)
    return f"namespaces are refused: {trial.stderr.strip()}" if trial.returncode else None


class Machine:
    """`folder` is /srv inside it."""

    def __init__(self, folder: Path):
        folder.mkdir()
        folder.chmod(0o755)
        self.folder = folder
        self.cgroup = own_cgroup() / f"syncd-test-{os.getpid()}"
        self.process = None
        self.init = None

    def boot(self):
        self.cgroup.mkdir()
        log = self.folder / "boot.log"
        self.process = spawn(
            ["sh", "-c", JOIN_CGROUP, self.cgroup, *UNSHARE, BOOT, self.folder], log)
        self.init = wait_until(lambda: self._find_init(log), "systemd to start")
        wait_until(lambda: self.unit("systemd-journald", "ActiveState") == "active", "the journal")

    def halt(self):
        halt(self.process)
        wait_until(lambda: "populated 0" in (self.cgroup / "cgroup.events").read_text())
        for folder, _, _ in os.walk(self.cgroup, topdown=False):
            os.rmdir(folder)

    def run(self, script, expect=0):
        result = subprocess.run(
            ["nsenter", "--target", self.init, "--mount", "--pid", "--uts", "--ipc", "--cgroup",
             "env", "-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin", "sh", "-ec", script],
            capture_output=True, text=True, timeout=PATIENCE, stdin=subprocess.DEVNULL)
        result.output = result.stdout + result.stderr
        assert expect in (None, result.returncode), f"{script}:\n{result.output}"
        return result

    def unit(self, name, field):
        return self.run(f"systemctl show --value -p {field} {name}", expect=None).stdout.strip()

    def _find_init(self, log):
        assert self.process.poll() is None, log.read_text()
        pid = self.process.pid
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        started = children and Path(f"/proc/{children[0]}/comm").read_text() == "systemd\n"
        return started and children[0]
