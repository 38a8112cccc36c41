"""The Debian package, and its unit under real systemd."""
import json
import shutil
import subprocess

import pytest

from support.host import BUILD, ROOT, SYNCD, wait_until
from support.machine import Machine, why_no_machine
from support.manifests import to_yaml

K3S_KUBECONFIG = "/etc/rancher/k3s/k3s.yaml"


def run(*command):
    result = subprocess.run(list(map(str, command)), capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    if "libasan" in run("ldd", SYNCD):
        pytest.skip("a sanitized build is not packaged")
    folder = tmp_path_factory.mktemp("package")
    # -o: other tests are using the programs, so they are not rebuilt.
    run("make", "-C", ROOT, "-o", "all", "deb", f"BUILD={BUILD}", f"DEB_FOLDER={folder}")
    return next(folder.glob("syncd_*.deb"))


@pytest.fixture
def machine(package, tmp_path):
    """Booted, with the package installed."""
    if reason := why_no_machine():
        pytest.skip(reason)
    booted = Machine(tmp_path / "srv")
    try:
        booted.boot()
        shutil.copy(package, booted.folder / "syncd.deb")
        booted.run("dpkg --no-triggers --install /srv/syncd.deb; ln -s /lib/systemd/system/syncd* "
                   "/run/units; systemctl daemon-reload")
        yield booted
        print(booted.run("journalctl --no-pager").output)
    finally:
        booted.halt()


def test_package_has_its_parts_and_passes_lintian(package):
    listing = run("dpkg-deb", "--contents", package)
    for part in ("bin/syncd", "bin/syncctl", "system/syncd.service", "sysusers.d/syncd.conf",
                 "config.example.yaml", "man1/syncctl.1.gz", "man8/syncd.8.gz",
                 "bash-completion/completions/syncctl", "zsh/vendor-completions/_syncctl"):
        assert f"/{part}\n" in listing
    run("lintian", "--fail-on", "error", package)


def test_units_verify_and_are_hardened(tmp_path):
    run("make", "-C", ROOT, "-o", "all", "install", f"BUILD={BUILD}", f"PREFIX={tmp_path}")
    units = tmp_path / "lib/systemd/system"
    run("systemd-analyze", "verify", "--recursive-errors=no", "--man=no", *units.iterdir())
    # The threshold is in tenths.
    run("systemd-analyze", "security", "--offline=true", "--threshold=20", units / "syncd.service")


class Site:
    """The packaged service on k3s's root-only kubeconfig, fed by bundles on removable media."""

    def __init__(self, machine, cluster, kube, repo):
        self.machine, self.cluster, self.kube, self.repo = machine, cluster, kube, repo
        self.config = {
            "clusters": {"local": {"kubeconfig": K3S_KUBECONFIG}},
            "sources": {"usb": {"inbox": "/media/usb/syncd", "ref": {"branch": "main"},
                                "interval": "200ms"}},
            "apps": {kube.namespace: {"path": "app"}},
        }

    def write_config(self, extra=""):
        (self.machine.folder / "config.yaml").write_text(to_yaml(self.config) + extra)
        self.machine.run("install -m 644 /srv/config.yaml /etc/syncd/config.yaml")

    def write_kubeconfig(self, **options):
        self.cluster.write_kubeconfig(self.machine.folder / "k3s.yaml", **options)
        self.machine.run("umask 077; mkdir -p /etc/rancher/k3s; "
                         f"cat /srv/k3s.yaml >{K3S_KUBECONFIG}")

    def plug_in(self, files):
        revision = self.repo.commit(files)
        self.repo.git("bundle", "create", self.machine.folder / "site.bundle", "main")
        self.machine.run("mkdir -p /media/usb; mount -t tmpfs tmpfs /media/usb; "
                         "install -D -m 644 /srv/site.bundle /media/usb/syncd/site.bundle; "
                         "mount -o remount,ro /media/usb")
        return revision

    def wait_synced(self, revision):
        def is_synced():
            result = self.machine.run("syncctl status -o json", expect=None)
            return result.returncode == 0 and revision in result.stdout
        wait_until(is_synced, lambda: self.machine.run("journalctl --no-pager").output)

    def pid(self):
        return self.machine.unit("syncd", "MainPID")

    def wait_restart(self, old_pid):
        wait_until(lambda: self.pid() not in (old_pid, "0")
                   and self.machine.unit("syncd", "ActiveState") == "active", "a restart")

    def journal(self, *matches):
        lines = self.machine.run(f"journalctl -o json -t syncd {' '.join(matches)}").stdout
        return [json.loads(line) for line in lines.splitlines()]


@pytest.fixture
def site(machine, cluster, kube, repo):
    built = Site(machine, cluster, kube, repo)
    built.write_config()
    return built


def test_life_of_the_service(site, machine, kube, make, audit, name):
    site.write_kubeconfig(token="expired")
    machine.run("systemctl start syncd")
    assert machine.run(f"ps -o user= -p {site.pid()}").stdout.strip() == "syncd"

    # k3s rotates its kubeconfig, and a stick is plugged in.
    first_pid = site.pid()
    site.write_kubeconfig()
    site.wait_restart(first_pid)
    revision = site.plug_in({"app/a.yaml": make.config_map("a", k="1")})
    site.wait_synced(revision)
    assert kube.data("a") == {"k": "1"}
    wait_until(lambda: "1 Synced" in machine.unit("syncd", "StatusText"))
    assert site.journal(f"SYNCD_APP={name}", "PRIORITY=6")
    assert "warning" not in machine.run("syncctl check").output

    # A bad file is refused, and a good one is taken with no write.
    audit.mark()
    pid = site.pid()
    site.write_config("lisen: x\n")
    machine.run("systemctl reload syncd")
    wait_until(lambda: any("lisen" in entry["MESSAGE"] for entry in site.journal("PRIORITY=3")))
    site.write_config("site: renamed\n")
    machine.run("systemctl reload syncd")
    wait_until(lambda: any("reloaded" in entry["MESSAGE"] for entry in site.journal()))
    assert site.pid() == pid

    # The watchdog replaces a frozen process.
    machine.run("mkdir /run/units/syncd.service.d; "
                "printf '[Service]\\nWatchdogSec=3\\nRestartSec=0\\n' "
                ">/run/units/syncd.service.d/quick.conf; "
                "systemctl daemon-reload; systemctl restart syncd")
    pid = site.pid()
    machine.run(f"kill -STOP {pid}; rm -r /run/units/syncd.service.d")
    site.wait_restart(pid)
    assert "Watchdog timeout" in machine.run("journalctl -u syncd").stdout

    # An upgrade restarts it, and keeps the state.
    pid = site.pid()
    machine.run("dpkg --no-triggers --install /srv/syncd.deb")
    site.wait_restart(pid)
    machine.run("syncctl sync")
    assert revision[:7] in machine.run(f"syncctl history {name}").stdout

    machine.run("systemctl stop syncd")
    assert machine.unit("syncd", "Result") == "success"
    assert "not running" in machine.run("syncctl status", expect=1).stdout

    machine.run("systemctl start syncd; dpkg --no-triggers --remove syncd")
    assert site.pid() == "0"
    machine.run("test -s /var/lib/syncd/state.db")
    assert audit.writes() == []


def test_who_may_do_what(site, machine, kube, make, name):
    machine.run("systemctl start syncd")  # With no kubeconfig yet.
    first_pid = site.pid()
    site.write_kubeconfig()
    site.wait_restart(first_pid)
    site.wait_synced(site.plug_in({"app/a.yaml": make.config_map("a", k="1")}))
    stranger = "setpriv --reuid nobody --regid nogroup --clear-groups syncctl"
    member = "setpriv --reuid nobody --regid nogroup --groups syncd syncctl"

    assert "group syncd" in machine.run(f"{stranger} status", expect=1).stderr
    assert "Synced" in machine.run(f"{member} status").stdout
    assert "root" in machine.run(f"{member} suspend {name}", expect=1).stderr
    machine.run("systemctl stop syncd")
    assert "Synced" in machine.run(f"{member} history {name}").stdout
    assert "root" in machine.run(f"{member} suspend {name}", expect=1).stderr

    # Root's own sync leaves nothing that the service could not change.
    site.plug_in({"app/a.yaml": make.config_map("a", k="2")})
    machine.run("syncctl sync")
    assert kube.data("a") == {"k": "2"}
    assert machine.run("find /var/lib/syncd ! -user syncd").stdout == ""
