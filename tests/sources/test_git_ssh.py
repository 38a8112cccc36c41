"""Fetching from a real sshd."""
import pytest

from support.git_ssh import make_key


@pytest.mark.parametrize("kind, old_protocol", [("rsa", True), ("ed25519", False)])
def test_commits_arrive(site, new_sshd, kind, old_protocol):
    sshd = new_sshd(kind=kind, old_protocol=old_protocol)
    site.arrives(1)
    # As a key comes out of an editor or a Secret: ssh itself would refuse this file.
    sshd.key.write_bytes(sshd.key.read_bytes().rstrip().replace(b"\n", b"\r\n"))
    sshd.key.chmod(0o644)
    site.arrives(2)


def test_a_wrong_key_and_an_unknown_or_changed_host_key_are_refused(site, new_sshd, agent, kube):
    sshd = new_sshd()
    site.commit(1)
    stranger = make_key(agent.folder / "stranger")
    agent.source["auth"]["sshKeyFile"] = "stranger"
    assert "Permission denied" in site.complaint()
    agent.source["auth"] = sshd.auth()
    for known_hosts in ("", f"[127.0.0.1]:{sshd.port} {stranger}"):
        sshd.known_hosts.write_text(known_hosts)
        assert "Host key verification failed" in site.complaint()
    assert not kube.exists("ConfigMap/a")


def test_a_path_is_text_to_the_servers_shell(site, new_sshd, agent, tmp_path):
    sshd = new_sshd()
    awkward = tmp_path / "it's $HOME; and more!"
    awkward.symlink_to(site.repo.path)
    agent.source["url"] = sshd.url(awkward)
    site.arrives(1)
