"""Decryption, with the real sops and age."""
import base64
import json
import shutil
import socket

import pytest
import yaml

from support.flux import AgeKey

MARKER = "plain-7c1e9b"


@pytest.fixture
def key(tmp_path, agent):
    made = AgeKey(tmp_path / "age-key")
    agent.settings["decryption"] = {"provider": "sops", "keyFile": str(made.path)}
    return made


def secret_data(kube, name):
    data = kube.get(f"Secret/{name}")["data"]
    return {key: base64.b64decode(value) for key, value in data.items()}


def put_first_in_path(agent, folder, name, script):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)
    agent.environment["PATH"] = f"{folder}:{agent.environment['PATH']}"


def test_only_encrypted_values_are_hidden(agent, repo, make, kube, key):
    settings = make.config_map("settings", password=MARKER, colour="blue")
    secrets = [make.secret("a", k=MARKER), make.secret("b", k="2")]
    repo.commit({"app/secrets.yaml": key.encrypt(secrets),
                 "app/settings.yaml": key.encrypt(settings, only="^password$")})
    agent.once()
    assert secret_data(kube, "a") == {"k": MARKER.encode()}
    assert secret_data(kube, "b") == {"k": b"2"}
    assert kube.data("settings") == settings["data"]

    leaves = agent.blame("configmap/settings", "-n", make.namespace)
    assert leaves["data.password"]["line"] == repo.line_of("app/settings.yaml", "password: ENC")
    assert "blue" in agent.ctl("blame", "configmap/settings", "-n", make.namespace).stdout
    stored = b"".join(file.read_bytes() for file in agent.state.rglob("*") if file.is_file())
    for form in (MARKER.encode(), base64.b64encode(MARKER.encode())):
        assert form not in stored + "".join(agent.outputs).encode()


def test_generator_inputs_equal_what_sops_gives(agent, repo, make, kube, key):
    plain = {"a.yaml": ("yaml", b"# why\nlist:\n  # first\n  - 1\n---\nb: c\n"),
             "a.json": ("json", b'{"data": "<x>"}'), "a.ini": ("ini", b"[s]\n; why\nk = v\n"),
             "a.env": ("dotenv", b"# why\nUSER=me\n"), "a.bin": ("binary", b"\x00\xff\n")}
    files = {name: key.encrypt(content, kind) for name, (kind, content) in plain.items()}
    repo.commit({**{f"app/{name}": content for name, content in files.items()},
                 "app/kustomization.yaml": {
                     "namespace": make.namespace,
                     "generatorOptions": {"disableNameSuffixHash": True},
                     "secretGenerator": [{"name": "a", "files": list(files), "envs": ["a.env"]}]}})
    agent.once()
    expected = {name: key.decrypt(files[name], plain[name][0]) for name in files}
    assert secret_data(kube, "a") == {**expected, "USER": b"me"}


def test_the_ksops_generator(agent, repo, make, kube, key):
    repo.commit({
        "app/kustomization.yaml": {"generators": ["generator.yaml"]},
        "app/generator.yaml": {"apiVersion": "viaduct.ai/v1", "kind": "ksops",
                               "metadata": {"name": "secrets"}, "files": ["./a.enc.yaml"]},
        "app/a.enc.yaml": key.encrypt(make.secret("a", k="v"))})
    agent.once()
    assert secret_data(kube, "a") == {"k": b"v"}


def test_an_unchanged_file_is_decrypted_once(agent, repo, make, kube, key, tmp_path):
    calls = tmp_path / "calls"
    put_first_in_path(agent, tmp_path / "bin", "sops",
                      f'echo >> {calls}; exec {shutil.which("sops")} "$@"')
    repo.commit({"app/a.yaml": key.encrypt(make.secret("a", k="1"))})
    agent.start().wait_synced()  # A sync would restart a first render that is still under way.
    repo.commit({"README": "Not an input."})
    agent.sync()
    repo.commit({"app/b.yaml": make.config_map("b")})
    agent.sync()
    assert kube.exists("ConfigMap/b") and calls.read_text() == "\n"

    repo.commit({"app/a.yaml": key.encrypt(make.secret("a", k="2"))})
    agent.sync()
    assert secret_data(kube, "a") == {"k": b"2"} and calls.read_text() == "\n\n"


def test_an_encrypted_secret_is_never_applied(agent, repo, make, kube, key, tmp_path):
    encrypted = key.encrypt(make.secret("a", k="v"))
    stripped = {name: value for name, value in yaml.safe_load(encrypted).items() if name != "sops"}
    other_key = AgeKey(tmp_path / "other").encrypt(make.secret("a", k="v"))
    for content, message in ((stripped, "still encrypted"), (other_key, "age keys"),
                             (encrypted.replace(b"  k: ENC", b"  moved: ENC"), "sops failed")):
        repo.commit({"app/a.yaml": content})
        output = agent.once(expect=1).output
        assert message in output and "app/a.yaml" in output

    del agent.settings["decryption"]
    repo.commit({"app/a.yaml": encrypted})
    assert "still encrypted" in agent.once(expect=1).output
    assert not kube.exists("Secret/a")


def test_other_keys_of_a_file_are_not_tried(agent, repo, make, kube, key, tmp_path):
    put_first_in_path(agent, tmp_path / "bin", "gpg", f"touch {tmp_path}/ran; exit 1")
    document = yaml.safe_load(AgeKey(tmp_path / "other").encrypt(make.secret("a", k="v")))
    with socket.create_server(("127.0.0.1", 0)) as vault:
        common = {"created_at": "2026-01-01T00:00:00Z", "enc": "x"}
        document["sops"]["pgp"] = [{**common, "fp": "0" * 40}]
        document["sops"]["hc_vault"] = [{
            **common, "vault_address": f"http://127.0.0.1:{vault.getsockname()[1]}",
            "engine_path": "sops", "key_name": "key"}]
        repo.commit({"app/a.yaml": document})
        assert "age keys" in agent.once(expect=1).output
        repo.commit({"app/kustomization.yaml": {
            "secretGenerator": [{"name": "a", "files": ["a.yaml"]}]}})
        assert "age keys" in agent.once(expect=1).output
        repo.commit({"app/a.yaml": json.dumps({**document, "\u017fOPS": document["sops"]})})
        assert "second sops section" in agent.once(expect=1).output
        vault.setblocking(False)
        with pytest.raises(BlockingIOError):
            vault.accept()
    assert not (tmp_path / "ran").exists()


def test_a_key_in_the_cluster_is_awaited(agent, repo, make, kube, key):
    agent.settings.update(namespace=make.namespace, decryption={"secretRef": {"name": "sops-age"}})
    commit = repo.commit({"app/a.yaml": key.encrypt(make.secret("a", k="v"))})
    assert "sops-age" in agent.start().wait_state("Failed")["message"]
    kube.apply(make.secret("sops-age", **{"site.agekey": key.path.read_text()}))
    agent.wait_synced(commit)
    assert secret_data(kube, "a") == {"k": b"v"}


def test_a_key_from_systemd(agent, repo, make, kube, key):
    agent.settings["decryption"]["keyFile"] = key.path.name
    agent.environment["CREDENTIALS_DIRECTORY"] = str(key.path.parent)
    repo.commit({"app/a.yaml": key.encrypt(make.secret("a", k="v"))})
    agent.once()
    assert secret_data(kube, "a") == {"k": b"v"}
