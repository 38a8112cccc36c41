"""Following a branch, tag, range or commit, and checking its signature."""
import subprocess

import pytest

from support.git_ssh import Signer


@pytest.fixture(params=["path", "protocol 2", "protocol 0"])
def any_transport(request):
    if request.param != "path":
        request.getfixturevalue("http").old_protocol = request.param == "protocol 0"


def test_each_kind_of_ref(site, agent, repo, any_transport):
    untagged = site.commit("untagged")
    for tag in ("v1.2.0", "v1.10.0", "v1.11.0-rc.1", "v2.0.0"):
        site.commit(tag)
        repo.git("tag", "--message", tag, tag)
    site.commit("stable")
    repo.git("branch", "stable")
    site.commit("head")
    repo.git("branch", "stable-next")
    for ref, version in [({"commit": untagged}, "untagged"), ({"tag": "v1.2.0"}, "v1.2.0"),
                         ({"semver": "1.x"}, "v1.10.0"), ({"semver": ">=1"}, "v2.0.0"),
                         ({"branch": "stable"}, "stable"), ({}, "head")]:
        agent.source["ref"] = ref
        agent.once()
        assert site.version() == version
    agent.source["ref"] = {"branch": "stabel"}
    assert "there is no branch stabel" in site.complaint()


def test_diff_fetches_a_revision_without_moving_the_source(site, agent, repo, any_transport):
    first = site.arrives(1)
    repo.git("checkout", "-b", "proposal")
    hidden = site.commit("between")
    site.commit("proposed")
    assert "between" in agent.ctl("diff", "--revision", hidden[:8], expect=1).stdout
    assert "proposed" in agent.ctl("diff", "--revision", "proposal", expect=1).stdout
    assert agent.app_status()["revision"] == first


def test_a_shallow_clone_is_a_source(site, agent, repo, tmp_path):
    site.commit(1)
    site.commit(2)
    repo.git("clone", "--depth", "1", f"file://{repo.path}", tmp_path / "shallow clone")
    agent.source["url"] = f"file://{tmp_path}/shallow%20clone"
    agent.once()
    assert site.version() == "2"


def test_only_a_trusted_signature_moves_the_source(site, repo, signer, tmp_path):
    site.arrives(1)
    repo.git("config", "commit.gpgSign", "false")
    site.commit("unsigned")
    assert "has no signature" in site.complaint()
    Signer(tmp_path / "stranger").sign_for(repo)
    site.commit("stranger")
    assert "not in allowedSigners" in site.complaint()

    signer.sign_for(repo)
    site.commit("genuine")
    forged = repo.git("cat-file", "commit", "HEAD").replace("Change the", "Forge the")
    repo.git("reset", "--hard", repo.git("hash-object", "-t", "commit", "-w", "--stdin",
                                         stdin=forged + "\n"))
    assert "not valid" in site.complaint()
    assert site.version() == "1"
    site.arrives(2)


def test_a_signed_tag_vouches_for_its_commit_under_its_own_name(site, agent, repo, signer):
    repo.git("config", "commit.gpgSign", "false")
    agent.source["ref"] = {"semver": "*"}
    site.commit(1)
    repo.git("tag", "--sign", "--message", "Release", "v1.0.0")
    agent.once()
    site.commit(2)
    repo.git("tag", "--sign", "--message", "Not for release", "experiment")
    repo.git("update-ref", "refs/tags/v9.0.0", "refs/tags/experiment")
    assert "another name" in site.complaint()
    assert site.version() == "1"


def test_openpgp_signatures(site, agent, repo, tmp_path_factory, monkeypatch, request):
    def gpg(*arguments):
        return subprocess.run(["gpg", "--batch", "--passphrase", "", *arguments], check=True,
                              capture_output=True).stdout

    monkeypatch.setenv("GNUPGHOME", str(tmp_path_factory.mktemp("gpg")))
    request.addfinalizer(lambda: subprocess.run(["gpgconf", "--kill", "gpg-agent"], check=True))
    for person in ("release", "stranger"):
        gpg("--quick-generate-key", f"{person}@example.com", "ed25519")
    repo.git("config", "commit.gpgSign", "true")
    repo.git("config", "user.signingKey", "release@example.com")
    agent.source["verify"] = {"keyring": "keys"}
    for version, form in enumerate([[], ["--armor"]]):
        (agent.folder / "keys").write_bytes(gpg(*form, "--export", "release@example.com"))
        site.arrives(version)
    repo.git("config", "user.signingKey", "stranger@example.com")
    site.commit("stranger")
    assert "not in the keyring" in site.complaint()


def test_a_verified_url_goes_back_only_with_allow_rewind(site, agent, repo, signer):
    first = site.commit(1)
    site.arrives(2)
    repo.git("reset", "--hard", first)
    assert "is older than" in site.complaint()
    assert site.version() == "2"
    agent.source["allowRewind"] = True
    agent.once()
    assert site.version() == "1"
