"""What is in git stays in its tree, and reaches a terminal as plain text."""
import pytest

from support.manifests import to_yaml

ESCAPE = "\x1b]0;title\x07\x1b[2J\x9b31m\r"
# A render refuses U+009B in an object, as kustomize does.
RENDERED = ESCAPE.replace("\x9b", "")


@pytest.fixture
def outside(tmp_path, make):
    """A valid base beside the repository."""
    folder = tmp_path / "outside"
    folder.mkdir()
    (folder / "leak.yaml").write_text(to_yaml(make.config_map("leak")))
    (folder / "kustomization.yaml").write_text("resources: [leak.yaml]\n")
    return folder


WAYS_OUT = {
    "parent folders": "resources: [../../outside]",
    "many parent folders": "resources: [../../../../../../../../../../../..{outside}/leak.yaml]",
    "an absolute path": "resources: [{outside}/leak.yaml]",
    "a generator's file": "configMapGenerator: [{{name: leak, files: [{outside}/leak.yaml]}}]",
    "an absolute link": "resources: [absolute/leak.yaml]",
    "a relative link": "resources: [relative]",
    "a link to itself": "resources: [loop]",
    "a file URL": "resources: ['file://{outside}']",
    "a URL that is an option": "resources: ['ssh://-V/base.git']",
}


def test_no_path_link_or_url_leaves_the_tree(agent, repo, make, kube, outside):
    repo.commit({"app/kustomization.yaml": "resources: [a.yaml]", "app/a.yaml": make.service("a")})
    agent.start().wait_synced()
    for link, target in (("absolute", outside), ("relative", "../../outside"), ("loop", "loop")):
        (repo.path / "app" / link).symlink_to(target)
    for way, text in WAYS_OUT.items():
        repo.commit({"app/kustomization.yaml":
                     f"namespace: {kube.namespace}\n{text.format(outside=outside)}\n"})
        agent.sync(expect=1)
        assert "app/kustomization.yaml" in agent.app_status()["message"], way
        assert kube.names("ConfigMap") == set(), way


def test_a_plain_folder_follows_no_link_out(agent, repo, make, kube, outside):
    repo.commit({"app/a.yaml": make.service("a")})
    (repo.path / "app/leak.yaml").symlink_to(outside / "leak.yaml")
    repo.commit()
    agent.once(expect=1)
    assert kube.names("ConfigMap") == set()


def test_no_escape_sequence_reaches_a_terminal(agent, repo, make, kube):
    def look():
        for verb in (["status"], ["status", agent.app], ["diff"], ["history", agent.app], ["sync"],
                     ["blame", "widget/w", "-n", kube.namespace], ["prune", agent.app],
                     ["build", repo.path / "app"]):
            agent.ctl(*verb, expect=None)

    kube.install_crd(make.crd())
    file = f"app/w{ESCAPE}.yaml"
    widget = make.widget("w", **{f"key{RENDERED}": f"value{RENDERED}"})
    repo.commit({file: widget}, f"Title{ESCAPE}")
    agent.start().wait_synced()
    look()
    for content in (make.widget("w", other=RENDERED), make.config_map(f"name{RENDERED}"),
                    make.object("v1", f"Kind{RENDERED}", "a"), make.config_map(ESCAPE), "{"):
        repo.commit({file: content})
        look()
    assert any("value" in output and "Title" not in output for output in agent.outputs)
    for text in (agent.log(), *agent.outputs):
        assert not set(text) & set("\x1b\x07\x9b"), text
