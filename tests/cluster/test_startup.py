"""Bad arguments, configuration, credentials and addresses: a clear message, and recovery."""
import base64
import contextlib
import json
import sqlite3
import subprocess

import pytest

from support.host import SYNCCTL, SYNCD, free_port


@pytest.fixture(autouse=True)
def one_commit(repo, make):
    return repo.commit({"app/a.yaml": make.config_map("a")})


@pytest.mark.parametrize("program", [SYNCD, SYNCCTL], ids=["syncd", "syncctl"])
def test_help_version_and_bad_usage(new_agent, program):
    agent = new_agent("unused", "unused")
    assert "--config" in agent.run(program, "--help").stdout
    assert agent.run(program, "--version").stdout.startswith(program.name)
    refused = agent.run(program, "--no-such-option", expect=2)
    assert "no-such-option" in refused.stderr and not refused.stdout


def test_a_misspelt_key_is_named_with_its_line(agent):
    agent.source["intreval"] = "5s"
    message = agent.once(expect=2).stderr
    lines = agent.config_file.read_text().splitlines()
    line = next(number for number, text in enumerate(lines, 1) if "intreval" in text)
    assert "intreval" in message and f"config.yaml:{line}" in message


def test_paths_are_relative_to_the_file_that_the_environment_names(agent, kube, cluster):
    cluster.write_kubeconfig(agent.folder / "kubeconfig")
    agent.config_file.write_text(
        "stateDir: here\nclusters: {only: {kubeconfig: kubeconfig}}\n"
        f"sources: {{only: {{url: ../repo}}}}\napps: {{{agent.app}: {{path: app}}}}\n")
    agent.environment["SYNCD_CONFIG"] = str(agent.config_file)
    agent.run(SYNCD, "--once")
    agent.run(SYNCCTL, "status")
    assert (agent.folder / "here/state.db").exists() and kube.exists("ConfigMap/a")


@pytest.mark.parametrize("text", [None, "", "clusters: [", "current-context: absent\n"])
def test_a_bad_kubeconfig_is_named(agent, text):
    path = agent.folder / "bad.kubeconfig"
    if text is not None:
        path.write_text(text)
    agent.use_kubeconfig(path)
    result = agent.once(expect=None)
    assert result.returncode in (1, 2) and "bad.kubeconfig" in result.stderr


def test_a_wrong_token_is_reported_and_not_shown(agent, cluster):
    agent.use_kubeconfig(cluster.write_kubeconfig(agent.folder / "kc", token="wrong-token-value"))
    output = agent.once(expect=1).output
    assert "401" in output or "Unauthorized" in output
    assert "wrong-token-value" not in output


@pytest.mark.parametrize("inline", [True, False])
def test_a_client_certificate_in_a_named_context(agent, cluster, kube, inline):
    certificate, key = agent.folder / "client.crt", agent.folder / "client.key"
    subprocess.run(
        ["openssl", "req", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
         "-subj", "/O=system:masters/CN=holder", "-CA", cluster.certificate, "-CAkey", cluster.key,
         "-keyout", key, "-out", certificate], check=True, capture_output=True)
    files = {"client-certificate": certificate, "client-key": key}
    user = {field: path.name for field, path in files.items()}
    if inline:
        user = {f"{field}-data": base64.b64encode(path.read_bytes()).decode()
                for field, path in files.items()}
    path = cluster.write_kubeconfig(agent.folder / "kubeconfig", user=user)
    path.write_text(json.dumps({**json.loads(path.read_text()), "current-context": "absent"}))
    agent.config["clusters"]["local"] = {"kubeconfig": str(path), "context": "test"}
    agent.once()
    assert kube.exists("ConfigMap/a")


def test_once_ends_when_the_source_or_the_cluster_is_unreachable(agent, cluster, repo):
    address = f"127.0.0.1:{free_port()}"
    agent.source["url"] = f"http://{address}/fleet.git"
    assert address in agent.once(expect=1).stderr
    agent.source["url"] = str(repo.path)
    agent.use_kubeconfig(cluster.write_kubeconfig(agent.folder / "kc", f"https://{address}"))
    assert address in agent.once(expect=1).stderr


def test_the_daemon_outlives_an_unreachable_source(agent, repo, kube, one_commit):
    away = repo.path.rename(repo.path.with_name("away"))
    agent.source["interval"] = "200ms"
    agent.start().wait_until(lambda: str(repo.path) in str(agent.app_status()), "the message")
    away.rename(repo.path)
    agent.wait_synced(one_commit)

    repo.path.rename(away)
    agent.wait_finding("SourceUnreachable")
    assert agent.app_status()["state"] == "Synced"
    kube.delete("ConfigMap/a")
    agent.wait_until(lambda: kube.exists("ConfigMap/a"), "the last revision to be enforced")
    away.rename(repo.path)
    agent.wait_until(lambda: not agent.findings(), "the finding to go")


def test_one_process_for_each_state_folder(agent):
    agent.start().wait_synced()
    assert str(agent.state) in agent.once(expect=1).stderr
    agent.sync()


def test_a_database_from_a_newer_release_is_refused_untouched(agent):
    agent.once()
    path = agent.state / "state.db"
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 9999")
    before = path.read_bytes()
    assert "newer" in agent.once(expect=1).stderr
    assert "newer" in agent.ctl("status", expect=1).stderr
    assert path.read_bytes() == before


def test_an_empty_configuration_file_is_refused(tmp_path):
    (tmp_path / "config.yaml").write_text("# nothing yet\n")
    result = subprocess.run([SYNCD, "--config", tmp_path / "config.yaml", "--once"],
                            capture_output=True, text=True)
    assert result.returncode == 2 and "config.yaml is empty" in result.stderr


def test_a_first_import_says_when_the_cluster_is_unreachable(new_agent, cluster, repo, tmp_path):
    kubeconfig = tmp_path / "nowhere.kubeconfig"
    cluster.write_kubeconfig(kubeconfig, server=f"https://127.0.0.1:{free_port()}")
    repo.commit({"app/a.yaml": ""})
    repo.git("bundle", "create", str(tmp_path / "all.bundle"), "--all")
    agent = new_agent(kubeconfig, repo.path)
    agent.add_app("shop", "app")
    assert "Nothing was imported" in agent.ctl("import", tmp_path / "all.bundle", expect=1).stderr
