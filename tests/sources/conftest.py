"""Fixtures for the tests of sources."""
import contextlib

import pytest

from support.git_http import Authority, GitHttpServer
from support.git_ssh import Signer, SshServer


class Site:
    """An agent whose app is one ConfigMap, which tells the version that the cluster runs."""

    def __init__(self, agent, repo, make, kube):
        self.agent, self.repo, self.make, self.kube = agent, repo, make, kube

    def commit(self, version):
        return self.repo.commit({"app/a.yaml": self.make.config_map("a", version=str(version))})

    def version(self):
        return self.kube.data("a")["version"]

    def arrives(self, version):
        """Commits and syncs, and checks that the cluster has it."""
        commit = self.commit(version)
        self.agent.sync()
        assert self.version() == str(version)
        return commit

    def complaint(self):
        """Syncs, whatever comes of it, and returns all that status then has to say."""
        self.agent.sync(expect=None)
        status = self.agent.app_status()
        return "\n".join([status["message"], *(item["message"] for item in status["findings"])])

    def secret_file(self, name, text):
        (self.agent.folder / name).write_bytes(text.encode())
        return name

    def packs(self):
        return sorted(self.agent.state.glob("**/objects/pack/*.pack"),
                      key=lambda path: path.stat().st_size)


@pytest.fixture
def site(agent, repo, make, kube):
    return Site(agent, repo, make, kube)


@pytest.fixture
def closing():
    with contextlib.ExitStack() as stack:
        yield lambda thing: stack.enter_context(contextlib.closing(thing))


@pytest.fixture(scope="session")
def authority(tmp_path_factory):
    return Authority(tmp_path_factory.mktemp("authority"))


@pytest.fixture
def new_server(tmp_path, closing):
    return lambda **options: closing(GitHttpServer(tmp_path, **options))


@pytest.fixture
def http(new_server, agent):
    """Serves the agent's source."""
    server = new_server()
    agent.source["url"] = f"{server.url}/repo"
    return server


@pytest.fixture
def https(new_server, authority, agent):
    server = new_server(certificate=authority.issue("server"))
    agent.source.update(url=f"{server.url}/repo", caFile=str(authority.certificate))
    return server


@pytest.fixture
def new_sshd(tmp_path, closing, agent, repo):
    def build(**options):
        server = closing(SshServer(tmp_path / "sshd", **options))
        agent.source.update(url=server.url(repo.path), auth=server.auth())
        return server

    return build


@pytest.fixture
def signer(tmp_path, repo, agent):
    """Signs the repository's commits, and is the one whom the agent trusts."""
    built = Signer(tmp_path / "release")
    built.sign_for(repo)
    agent.source["verify"] = {"allowedSigners": str(built.allowed_signers)}
    return built


@pytest.fixture
def inbox(tmp_path, agent):
    """Takes the place of the source's url."""
    folder = tmp_path / "inbox"
    folder.mkdir()
    del agent.source["url"]
    agent.source["inbox"] = str(folder)
    return folder
