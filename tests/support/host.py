"""Paths, ports, processes and waiting."""
import os
import random
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = ROOT / os.environ.get("SYNCD_BUILD", "build")
SHARED = ROOT.parent / "shared"
SYNCD = BUILD / "syncd"
SYNCCTL = BUILD / "syncctl"

# Where tests/setup puts the programs that PATH lacked, or had in another version.
os.environ["PATH"] = f"{ROOT / '.cache/tools/bin'}{os.pathsep}{os.environ['PATH']}"

# No test asserts a time: a deadline only turns a hang into a failure.
PATIENCE = float(os.environ.get("SYNCD_PATIENCE", "40"))


def wait_until(condition, what=None, timeout=PATIENCE):
    """Returns the first true value of condition(). `what` is text, or a function that gives it."""
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            place = condition.__code__.co_firstlineno if hasattr(condition, "__code__") else "?"
            detail = what() if callable(what) else what or f"the condition at line {place}"
            raise AssertionError(f"waited {timeout:.0f} s in vain for {detail}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.2)
    return value


def free_port():
    """A loopback port below the ephemeral range, so that no client takes it during a restart."""
    while True:
        port = random.SystemRandom().randrange(15000, 32000)
        with socket.socket() as probe:
            try:
                probe.bind(("127.0.0.1", port))
            except OSError:
                continue
        return port


def spawn(command, log, **options):
    """Starts a program that appends its output to `log`, and that dies when this thread does."""
    with open(log, "ab") as output:
        return subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *map(str, command)],
            stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT, **options)


def halt(process):
    if process:
        process.kill()
        process.wait()


def direct_environment():
    """This process's environment, less what would send loopback traffic or syncd elsewhere."""
    return {name: value for name, value in os.environ.items()
            if not name.lower().endswith("_proxy") and name not in ("SYNCD_CONFIG", "KUBECONFIG")}
