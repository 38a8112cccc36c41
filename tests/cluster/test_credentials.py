"""Every way in which a kubeconfig says where the cluster is, and who we are."""
import base64
import json
import subprocess

import pytest

from support.host import free_port, halt, spawn, wait_until

EXEC_VERSION = "client.authentication.k8s.io/v1"


@pytest.fixture
def kubeconfig(agent, cluster, repo, make, tmp_path):
    """Call it with a user, and with fields for the cluster, to give the agent that kubeconfig."""
    repo.commit({"app/a.yaml": make.config_map("a")})
    path = tmp_path / "kube" / "config"
    path.parent.mkdir()

    def write(user=None, **fields):
        config = json.loads(cluster.write_kubeconfig(path, user=user).read_text())
        config["clusters"][0]["cluster"].update(
            {key.replace("_", "-"): value for key, value in fields.items()})
        path.write_text(json.dumps(config, indent=2))
        agent.use_kubeconfig(path)
        return path
    write.folder = path.parent
    return write


def client_certificate(cluster, folder, user):
    """Writes client.crt and client.key, for an administrator of that name."""
    subprocess.run(
        ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
         "-nodes", "-subj", f"/CN={user}/O=system:masters", "-CA", cluster.certificate,
         "-CAkey", cluster.key, "-keyout", folder / "client.key", "-out", folder / "client.crt"],
        check=True, capture_output=True)


def writers(audit):
    return {request.user for request in audit.writes()}


@pytest.mark.parametrize("inline", [True, False], ids=["inline", "files"])
def test_a_client_certificate(agent, kubeconfig, cluster, audit, inline):
    client_certificate(cluster, kubeconfig.folder, "holder")
    files = {"client-certificate": "client.crt", "client-key": "client.key"}
    kubeconfig({f"{key}-data": base64.b64encode((kubeconfig.folder / name).read_bytes()).decode()
                for key, name in files.items()} if inline else files)
    agent.once()
    assert writers(audit) == {"holder"}


def test_a_missing_file_and_a_new_certificate_need_no_restart(
        agent, kubeconfig, cluster, repo, make, audit):
    kubeconfig({"client-certificate": "client.crt", "client-key": "client.key"})
    agent.start()
    agent.wait_until(lambda: "client.crt" in agent.app_status().get("message", ""))
    client_certificate(cluster, kubeconfig.folder, "first")
    agent.wait_synced()
    client_certificate(cluster, kubeconfig.folder, "second")

    def writes_as_second():
        audit.mark()
        repo.commit({"app/a.yaml": make.config_map("a", after=repo.head())})
        agent.sync()
        return writers(audit) == {"second"}
    agent.wait_until(writes_as_second)


def test_a_token_file_as_an_editor_leaves_it(agent, kubeconfig, cluster):
    (kubeconfig.folder / "token").write_text(f"\ufeff{cluster.tokens['agent']}\r\n")
    kubeconfig({"tokenFile": "token"})
    agent.once()


def write_plugin(folder, script):
    (folder / "plugin").write_text(f'#!/bin/sh\ncd "$(dirname "$0")"\n{script}\n')
    (folder / "plugin").chmod(0o755)
    return {"exec": {"apiVersion": EXEC_VERSION, "command": "./plugin", "args": ["an argument"],
                     "env": [{"name": "SITE", "value": "edge"}], "provideClusterInfo": True}}


def test_a_plugin_runs_once_and_again_after_a_401(agent, kubeconfig, cluster):
    for name, token in (("answer", "revoked"), ("next", cluster.tokens["agent"])):
        (kubeconfig.folder / name).write_text(json.dumps(
            {"apiVersion": EXEC_VERSION, "kind": "ExecCredential", "status": {"token": token}}))
    kubeconfig(write_plugin(kubeconfig.folder, 'echo "$1|$SITE|$KUBERNETES_EXEC_INFO" >>runs\n'
                                               'cat answer; cp next answer'))
    agent.once()
    runs = (kubeconfig.folder / "runs").read_text().splitlines()
    assert len(runs) == 2
    argument, site, info = runs[0].split("|")
    assert (argument, site, json.loads(info)["spec"]["cluster"]["server"]) == (
        "an argument", "edge", cluster.url)


def test_a_failing_plugin_is_quoted(agent, kubeconfig):
    kubeconfig(write_plugin(kubeconfig.folder, "echo please log in >&2; exit 3"))
    result = agent.once(expect=None)
    assert result.returncode != 0 and "exit status 3: please log in" in result.output


def test_the_server_name_is_verified(agent, kubeconfig, cluster):
    """The certificate names 127.0.0.1 alone."""
    server = f"https://localhost:{cluster.port}"
    kubeconfig(server=server)
    assert "certificate" in agent.once(expect=1).output
    kubeconfig(server=server, tls_server_name="127.0.0.1")
    agent.once()


def test_a_proxy_carries_the_requests(agent, kubeconfig, cluster, tmp_path):
    port, log = free_port(), tmp_path / "proxy.log"
    kubeconfig(proxy_url=f"http://127.0.0.1:{port}")
    agent.once(expect=1)
    (tmp_path / "proxy.conf").write_text(
        f"Port {port}\nListen 127.0.0.1\nTimeout 60\nConnectPort {cluster.port}\n")
    proxy = spawn(["tinyproxy", "-d", "-c", tmp_path / "proxy.conf"], log)
    try:
        wait_until(lambda: agent.once(expect=None).returncode == 0)
    finally:
        halt(proxy)


def test_a_list_of_files_is_merged_and_the_first_wins(agent, kubeconfig):
    whole = kubeconfig()
    config = json.loads(whole.read_text())
    first = kubeconfig.folder / "first"
    first.write_text(json.dumps({"current-context": "test", "users": config["users"]}))
    config["users"][0]["user"]["token"] = "wrong"
    whole.write_text(json.dumps({**config, "current-context": "other"}))
    agent.config["clusters"]["local"] = {}
    agent.environment["KUBECONFIG"] = f"{kubeconfig.folder}/absent:{first}::{whole}"
    agent.once()
    agent.config["clusters"]["local"] = {"context": "tset"}
    assert 'Did you mean "test"?' in agent.once(expect=None).output


def test_the_pods_service_account(agent, kubeconfig, cluster, audit):
    if subprocess.run(["unshare", "-rm", "true"], capture_output=True).returncode != 0:
        pytest.skip("mount namespaces are refused here")
    account = kubeconfig.folder / "secrets/kubernetes.io/serviceaccount"
    account.mkdir(parents=True)
    (account / "token").write_text(cluster.tokens["agent"])
    (account / "ca.crt").write_bytes(cluster.certificate.read_bytes())
    agent.config["clusters"]["local"] = {}
    agent.environment.update(HOME=str(account), KUBERNETES_SERVICE_HOST="127.0.0.1",
                             KUBERNETES_SERVICE_PORT=str(cluster.port))
    agent.prefix = ["unshare", "-rm", "sh", "-c", 'mount --bind "$0" /run && exec "$@"',
                    kubeconfig.folder]
    agent.once()
    assert writers(audit) == {"agent"}
