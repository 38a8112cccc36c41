"""One syncd with its configuration file and state folder, driven as a user drives it."""
import json
import re
import subprocess
from pathlib import Path

from support.host import (PATIENCE, SYNCCTL, SYNCD, direct_environment, halt, spawn, wait_until)
from support.manifests import to_yaml

SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|SUMMARY: \w+Sanitizer|: runtime error: ")


class Agent:
    """Edit `config` freely: the file is written before each command.

    It starts with the cluster "local", the source "git" (polled hourly, so that only sync()
    fetches) and no app. Methods that take `app` default to the first one.
    """

    def __init__(self, folder: Path, kubeconfig, url):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.state = folder / "state"
        self.config_file = folder / "config.yaml"
        self.log_file = folder / "syncd.log"
        self.config = {
            "stateDir": str(self.state),
            "clusters": {"local": {"kubeconfig": str(kubeconfig)}},
            "sources": {"git": {"url": str(url), "ref": {"branch": "main"}, "interval": "1h"}},
            "apps": {},
        }
        self.environment = direct_environment()
        self.prefix = []  # A command that each program is run through.
        self.daemon = None
        self.outputs = []
        self._written_config = None

    @property
    def app(self):
        return next(iter(self.config["apps"]))

    @property
    def settings(self):
        """The first app's part of the configuration."""
        return self.config["apps"][self.app]

    @property
    def source(self):
        return self.config["sources"]["git"]

    def add_app(self, name, path, **fields):
        self.config["apps"][name] = {"source": "git", "cluster": "local", "path": path, **fields}
        return name

    def use_kubeconfig(self, path):
        self.config["clusters"]["local"]["kubeconfig"] = str(path)

    def write_config(self):
        """Leaves the file alone while `config` is unchanged, so a test may write its own text."""
        text = to_yaml(self.config)
        if text != self._written_config:
            self.config_file.write_text(text)
            self._written_config = text

    def run(self, *command, expect=0, timeout=3 * PATIENCE, stdin=None):
        """`expect` is the exit status, or None for any. The result's `output` has both streams."""
        result = subprocess.run(
            [*self.prefix, *map(str, command)], env=self.environment, capture_output=True,
            text=True, errors="replace", timeout=timeout, input=stdin or "")
        result.output = result.stdout + result.stderr
        self.outputs.append(result.output)
        assert expect in (None, result.returncode), (
            f"{result.args[1:]} exited with {result.returncode}, not {expect}:\n{result.output}")
        return result

    def once(self, *arguments, **options):
        self.write_config()
        return self.run(SYNCD, "--config", self.config_file, "--once", *arguments, **options)

    def ctl(self, *arguments, **options):
        self.write_config()
        return self.run(SYNCCTL, "--config", self.config_file, *arguments, **options)

    def ctl_json(self, *arguments, expect=0):
        result = self.ctl(*arguments, "-o", "json", expect=expect)
        assert result.stdout, f"no JSON from {arguments}: {result.stderr}"
        return json.loads(result.stdout)

    def sync(self, *arguments, expect=0):
        """`syncctl sync` while the daemon runs, else `syncd --once`."""
        if self.daemon:
            return self.ctl("sync", *arguments, expect=expect)
        return self.once(expect=expect)

    def start(self, *arguments, wait=True):
        """Starts the daemon, and waits until `syncctl status` says that it runs."""
        assert not self.daemon
        self.write_config()
        self.daemon = spawn([*self.prefix, SYNCD, "--config", self.config_file, *arguments],
                            self.log_file, env=self.environment)
        if wait:
            self.wait_until(self._is_up, "the daemon to start")
        return self

    def stop(self):
        """Sends SIGTERM, and requires a clean exit."""
        daemon, self.daemon = self.daemon, None
        daemon.terminate()
        try:
            status = daemon.wait(PATIENCE)
        finally:
            halt(daemon)
        assert status == 0, f"syncd exited with {status}:\n{self.log()[-4000:]}"

    def kill(self):
        halt(self.daemon)
        self.daemon = None

    def restart(self):
        self.stop()
        return self.start()

    def log(self):
        return self.log_file.read_text(errors="replace") if self.log_file.exists() else ""

    def status(self):
        return self.ctl_json("status", expect=None)

    def app_status(self, app=None):
        """The app's entry in `syncctl status`, or {} while it has none."""
        name = app or self.app
        return next((entry for entry in self.status()["apps"] if entry["name"] == name), {})

    def findings(self, finding_type=None, app=None):
        return [finding for finding in self.app_status(app).get("findings", [])
                if finding_type in (None, finding["type"])]

    def blame(self, target, *arguments):
        """The leaves of `syncctl blame`, by path."""
        return {leaf["path"]: leaf for leaf in self.ctl_json("blame", target, *arguments)["leaves"]}

    def wait_until(self, condition, what="a condition", timeout=PATIENCE):
        """Fails at once if the daemon dies, and shows the status if the wait is in vain."""
        def checked():
            assert not self.daemon or self.daemon.poll() is None, (
                f"syncd exited with {self.daemon.returncode}:\n{self.log()[-4000:]}")
            return condition()

        def explain():
            return f"{what}\n{self.ctl('status', expect=None).output}"

        return wait_until(checked, explain, timeout)

    def wait_state(self, state, revision=None, app=None):
        """Waits for the app's state, after an attempt at `revision` if given; returns its entry."""
        def reached():
            entry = self.app_status(app)
            key = "revision" if state == "Synced" else "attemptedRevision"
            return entry.get("state") == state and revision in (None, entry.get(key)) and entry

        return self.wait_until(reached, f"{state} at {revision or 'any revision'}")

    def wait_synced(self, revision=None, app=None):
        return self.wait_state("Synced", revision, app)

    def wait_finding(self, finding_type, app=None):
        return self.wait_until(lambda: self.findings(finding_type, app), finding_type)

    def close(self):
        """Stops the daemon, and fails on a sanitizer's report from any of the agent's processes."""
        try:
            if self.daemon:
                self.stop()
        finally:
            print(self.log()[-20000:])
        for text in (self.log(), *self.outputs):
            assert not SANITIZER_REPORT.search(text), text[-8000:]

    def _is_up(self):
        output = self.ctl("status", "-o", "json", expect=None).stdout
        return output and json.loads(output)["running"]
