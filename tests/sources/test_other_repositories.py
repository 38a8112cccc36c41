"""Submodules and remote bases: they work, and content from git cannot reach the host by them."""
import pytest

from support.git_http import basic
from support.host import SYNCCTL
from support.repository import Repository


@pytest.fixture
def library(tmp_path, make):
    built = Repository(tmp_path / "library.git")
    built.commit({"base/kustomization.yaml": {"resources": ["b.yaml"]},
                  "base/b.yaml": make.config_map("b", version="1")})
    built.git("tag", "v1")
    return built


def link_submodule(repo, url, commit):
    (repo.path / "vendor").mkdir(exist_ok=True)
    repo.git("update-index", "--add", "--cacheinfo", f"160000,{commit},vendor")
    return repo.commit({".gitmodules": f'[submodule "v"]\r\n\tpath = vendor\r\n\turl = "{url}"',
                        "app/kustomization.yaml": {"resources": ["../vendor/base"]}})


def use_base(repo, *urls):
    return repo.commit({"app/kustomization.yaml": {"resources": list(urls)}})


def log_in(site, server):
    server.authorization = basic("ci", "pw")
    site.agent.source["auth"] = {"username": "ci", "passwordFile": site.secret_file("pw", "pw")}


def test_a_submodule_is_followed_with_the_sources_credentials(site, http, library, make, kube):
    log_in(site, http)
    pinned = library.head()
    newer = library.commit({"base/b.yaml": make.config_map("b", version="2")})
    for commit, version in [(pinned, "1"), (newer, "2")]:
        link_submodule(site.repo, "../library.git", commit)
        site.agent.once()
        assert kube.data("b") == {"version": version}


def test_a_submodule_that_cannot_be_had_is_not_an_empty_folder(site, http, library, kube):
    site.agent.settings["path"] = "."
    link_submodule(site.repo, "../library.git", library.head())
    site.repo.commit({"app/kustomization.yaml": None})
    site.agent.once()
    link_submodule(site.repo, "../library.git", "1" * 40)
    site.repo.commit({"app/kustomization.yaml": None})
    assert "submodule vendor" in site.complaint()
    assert kube.exists("ConfigMap/b")


def test_a_submodule_travels_as_a_bundle_of_its_own(site, agent, repo, inbox, library, kube):
    link_submodule(repo, "../library.git", library.head())
    repo.git("bundle", "create", inbox / "site.bundle", "main")
    assert "bundle of the submodule" in site.complaint()
    library.git("bundle", "create", inbox / "library.bundle", "v1")
    agent.once()
    assert kube.exists("ConfigMap/b") and not agent.findings()


@pytest.mark.parametrize("url", ["{path}", "file://{path}", "../library.git", "ext::false",
                                 "ssh://-oProxyCommand=false/x"])
def test_a_submodule_cannot_name_the_host(site, library, kube, url):
    link_submodule(site.repo, url.format(path=library.path), library.head())
    assert "is refused" in site.complaint()
    assert not kube.exists("ConfigMap/b")


def test_bases_are_fetched_once_and_without_another_servers_credentials(
        site, agent, http, new_server, library, make, kube):
    log_in(site, http)
    other = new_server()
    other.files["/files/c.yaml"] = b"{apiVersion: v1, kind: ConfigMap, metadata: {name: c}}"
    agent.settings["targetNamespace"] = kube.namespace
    library.commit({"base/b.yaml": make.config_map("b", version="untagged")})
    urls = [f"{other.url}/library.git//base?ref=v1", f"{other.url}/files/c.yaml"]
    use_base(site.repo, *urls)
    agent.once()
    assert kube.data("b") == {"version": "1"} and kube.exists("ConfigMap/c")
    assert not any(exchange.authorization for exchange in other.exchanges)

    other.close()
    use_base(site.repo, *urls, "a.yaml")
    site.arrives(1)
    agent.source["remoteBases"] = False
    site.commit(2)
    assert "remoteBases" in site.complaint()


def test_a_base_cannot_name_the_host(site, library, kube):
    use_base(site.repo, f"file://{library.path}//base")
    assert "may not name a path of this host" in site.complaint()
    assert not kube.exists("ConfigMap/b")


@pytest.mark.parametrize("path", ["base/outside", "base/../../.."])
def test_a_base_cannot_lead_out_of_its_repository(site, http, library, kube, path):
    (library.path / "base/outside").symlink_to(library.path / "base")
    library.commit()
    use_base(site.repo, f"{http.url}/library.git//{path}")
    assert "leads out of the repository" in site.complaint()
    assert not kube.exists("ConfigMap/b")


def test_links_resolve_inside_the_tree_only(site, repo, library, kube):
    site.commit(1)
    (repo.path / "app").rename(repo.path / "real")
    (repo.path / "app").symlink_to("real")
    repo.commit()
    site.agent.once()
    for target in (library.path / "base/b.yaml", "../../library.git/base/b.yaml"):
        (repo.path / "real/b.yaml").unlink(missing_ok=True)
        (repo.path / "real/b.yaml").symlink_to(target)
        repo.commit()
        assert "b.yaml" in site.complaint()
    assert not kube.exists("ConfigMap/b")


def test_build_fetches_a_base_then_works_offline(new_agent, new_server, library, repo, tmp_path):
    server = new_server()
    person = new_agent("unused", "unused")
    person.environment["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    use_base(repo, f"{server.url}/library.git/base?ref={library.head()}")
    online = person.run(SYNCCTL, "build", repo.path / "app").stdout
    assert online == person.run(SYNCCTL, "build", library.path / "base").stdout
    server.close()
    assert person.run(SYNCCTL, "build", repo.path / "app").stdout == online
