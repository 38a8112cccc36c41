"""Follows docs/air-gap.md word for word, with its paths moved into a temporary folder."""
import re

from support.host import BUILD, ROOT
from support.repository import GIT_SETTINGS


def test_the_guide(site, agent, repo, make, cluster, name, tmp_path):
    text = (ROOT / "docs/air-gap.md").read_text().replace("shop", name)
    for path, place in [("/etc/rancher/k3s/k3s.yaml", cluster.kubeconfig),
                        ("/etc/syncd/signers", tmp_path / "signers"),
                        ("/var/lib/syncd", agent.state), ("/media/usb", tmp_path / "usb")]:
        text = text.replace(path, str(place))
    sign, configuration, send_all, sync, send_new, hand_in, go_back = re.findall(
        r"```\w+\n(.*?)```", text, re.DOTALL)
    agent.environment.update(GIT_SETTINGS, HOME=str(tmp_path), SYNCD_CONFIG=str(agent.config_file),
                             PATH=f"{BUILD}:{agent.environment['PATH']}")

    def follow(commands):
        agent.run("env", "-C", repo.path, "bash", "-eo", "pipefail", "-c", commands)

    def commit(version):
        repo.commit({"overlays/edge/kustomization.yaml": {"resources": ["a.yaml"]},
                     "overlays/edge/a.yaml": [make.config_map("a", version=version),
                                              make.deployment("web")]})

    commit("1")
    follow(sign)
    agent.write_config()
    agent.config_file.write_text(configuration)
    agent.start()
    follow(send_all + sync)
    assert site.version() == "1"
    assert (tmp_path / "usb/images.txt").read_text() == "example.com/app:1\n"
    commit("2")
    follow(send_new + hand_in)
    assert site.version() == "2"
    follow(go_back)
    assert site.version() == "1"
