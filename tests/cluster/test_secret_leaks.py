"""A marker in a Secret appears nowhere that syncd writes."""
import base64
import hashlib

import pytest

from support.manifests import to_yaml

MARKER = "9081726354453627"


def spellings(text):
    encoded = base64.b64encode(text.encode())
    digests = [hashlib.sha256(value) for value in (text.encode(), encoded)]
    return [text.encode(), encoded.rstrip(b"="), *(digest.digest()[:8] for digest in digests),
            *(digest.hexdigest()[:16].encode() for digest in digests)]


def run_every_reading_verb(agent, namespace):
    for verb in (["status"], ["status", agent.app], ["diff"], ["history", agent.app], ["report"],
                 ["blame", "secret/s", "-n", namespace], ["adopt", agent.app],
                 ["blame", "secret/s", "data.password", "-n", namespace]):
        agent.ctl(*verb, expect=None)
        agent.ctl(*verb, "-o", "json", expect=None)


def assert_no_leak(agent):
    places = {"the log": agent.log().encode(), "the output": "\n".join(agent.outputs).encode()}
    places.update({path: path.read_bytes() for path in agent.state.rglob("*")
                   if path.is_file() and "objects" not in path.parts})
    assert agent.state / "state.db" in places
    assert [(place, spelling) for place, content in places.items()
            for spelling in spellings(MARKER) if spelling in content] == []


def test_a_valid_secret_that_is_taken_over_changed_and_edited(agent, repo, make, kube):
    kube.kubectl("apply", "-f-", stdin=to_yaml(make.secret("s", password=MARKER, old=MARKER)))
    repo.commit({"app/s.yaml": make.secret("s", password=MARKER)})
    agent.once("--dry-run", expect=None)
    agent.start().wait_synced()
    repo.commit({"app/s.yaml": make.secret("s", password="rotated", added=MARKER)})
    assert "data.password" in agent.ctl("diff", expect=1).stdout
    agent.sync()
    rotated = kube.get("Secret/s")["data"]
    kube.patch("Secret/s", {"stringData": {"password": MARKER}})
    agent.wait_until(lambda: kube.get("Secret/s")["data"] == rotated, "the repair")
    run_every_reading_verb(agent, kube.namespace)
    assert_no_leak(agent)


INVALID = {
    "a number": f"stringData: {{password: {MARKER}}}",
    "not base64": f"data: {{password: '{MARKER}!'}}",
    "a list": f"stringData: {{password: ['{MARKER}']}}",
    "a map": f"stringData: '{MARKER}'",
    "broken YAML": f"stringData: {{password: {MARKER}: [}}",
    "an alias": f"stringData: {{password: *{MARKER}}}",
    "a bad docker configuration":
        f"type: kubernetes.io/dockerconfigjson\nstringData: {{.dockerconfigjson: '{MARKER}'}}",
}


@pytest.mark.parametrize("body", INVALID.values(), ids=INVALID)
def test_an_invalid_secret(agent, repo, make, kube, body):
    repo.commit({"app/s.yaml": to_yaml(make.object("v1", "Secret", "s")) + body})
    agent.start().sync(expect=None)
    for verb in (["status"], ["diff"], ["history", agent.app], ["report"]):
        agent.ctl(*verb, expect=None)
    assert agent.app_status()["state"] == "Failed"
    assert_no_leak(agent)
