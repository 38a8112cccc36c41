"""State folders of earlier schema versions, so that every migration is tried on real rows.

After adding a migration, keep a folder of the new version too:

    SYNCD_KEEP_STATE=1 /usr/bin/python3 -m pytest tests/fault/test_kept_states.py
"""
import contextlib
import os
import shutil
import sqlite3
from pathlib import Path

import pytest

from support.host import ROOT
from support.manifests import Manifests
from support.observe import integrity_check

STATES = Path(__file__).with_name("states")
NAME = "kept"
make = Manifests(NAME)


def newest_state():
    return STATES / f"schema-{len(list((ROOT / 'migrations').glob('*.sql')))}"


@pytest.fixture
def site(cluster, new_agent, repo, monkeypatch):
    """An agent whose repository has the same commits in every run."""
    for variable in ("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"):
        monkeypatch.setenv(variable, "2026-01-01T00:00:00Z")
    cluster.client().apply(make.own_namespace())
    agent = new_agent(cluster.kubeconfig, repo.path)
    agent.add_app(NAME, "app")
    return agent


def commit_first(repo):
    return repo.commit({"app/web.yaml": make.deployment("web", 2),
                        "app/secret.yaml": make.secret("s", key="value"),
                        "app/claim.yaml": make.volume_claim("data")}, "Open the site")


def commit_second(repo):
    return repo.commit({"app/web.yaml": make.deployment("web", 3), "app/claim.yaml": None},
                       "Scale up, and drop the volume")


def test_the_current_schema_has_a_kept_state(site, repo):
    if os.environ.get("SYNCD_KEEP_STATE"):
        commit_first(repo)
        site.once()
        commit_second(repo)
        site.start().sync(expect=1)
        site.ctl("hold", "deploy/web", "spec.replicas", "-n", NAME, "--for", "1h")
        site.stop()
        with contextlib.closing(sqlite3.connect(site.state / "state.db")) as database:
            database.execute("VACUUM")
        newest_state().mkdir(parents=True, exist_ok=True)
        for path in (site.state / "state.db", *site.state.glob("*key")):
            shutil.copy(path, newest_state())
    assert (newest_state() / "state.db").exists(), __doc__


@pytest.mark.parametrize("state", sorted(STATES.glob("schema-*")), ids=lambda path: path.name)
def test_a_kept_state_is_read_and_carried_forward(site, repo, cluster, state):
    shutil.copytree(state, site.state)
    first, second = commit_first(repo), commit_second(repo)
    assert site.app_status()["revision"] == second
    assert [finding["object"] for finding in site.findings("HeldPrune")] == [
        f"PersistentVolumeClaim/{NAME}/data"]
    replicas = site.blame("deploy/web", "-n", NAME)["spec.replicas"]
    assert (replicas["value"], replicas["file"]) == ("3", "app/web.yaml")

    third = repo.commit({"app/claim.yaml": make.volume_claim("data")})
    site.once()
    assert cluster.client(NAME).get("Deployment/web")["spec"]["replicas"] == 3
    history = site.ctl("history", NAME).stdout
    assert all(revision[:7] in history for revision in (first, second, third))
    assert integrity_check(site.state) == "ok" and not list(site.state.glob("*.corrupt"))
