"""Reports: by hand, by push, and in `syncctl fleet`."""
import json
import os

import pytest

from support.repository import Repository

PREFIX = "refs/syncd/reports/"


def report(site, state="Synced", findings=0, **fields):
    app = {"name": "shop", "state": state, "revision": "4f2a9c1" + "0" * 33,
           "findings": [{"type": "Drift", "object": "ConfigMap/shop/a"}] * findings, **fields}
    return json.dumps({"format": 1, "site": site, "generatedAt": "2020-01-01T00:00:00Z",
                       "running": True, "apps": [app]})


@pytest.fixture
def office(new_agent, tmp_path):
    """Only for running syncctl."""
    return new_agent(tmp_path / "no-kubeconfig", tmp_path / "no-repository")


@pytest.fixture
def hub(tmp_path):
    built = Repository(tmp_path / "hub")
    built.commit()
    return built


def test_300_reports_from_git_worst_first(office, hub):
    troubled = {170: ("Failed", 0), 20: ("OutOfSync", 1), 250: ("OutOfSync", 3),
                9: ("Suspended", 0)}
    stream = ""
    for number in range(300):
        text = report(f"site-{number}", *troubled.get(number, ()))
        stream += (f"commit {PREFIX}site-{number}\ncommitter Test <test@example.com> 0 +0000\n"
                   f"data 0\nM 644 inline report.json\ndata {len(text)}\n{text}\n")
    hub.git("fast-import", "--quiet", stdin=stream)
    for place in (f"file://{hub.path}", hub.path, hub.path / ".git"):
        sites = office.ctl_json("fleet", place)["sites"]
        assert len(sites) == 300
        assert [site["site"] for site in sites[:7]] == [
            f"site-{number}" for number in (170, 250, 20, 9, 0, 1, 2)]
    lines = office.ctl("fleet", hub.path).stdout.splitlines()
    assert lines[2].split()[:4] == ["site-250", "OutOfSync", "4f2a9c1", "3"]
    assert "d ago" in lines[2]
    assert lines[-1] == "300 sites: 1 Failed, 2 OutOfSync, 1 Suspended, 296 Synced"


def test_reports_are_untrusted(office, tmp_path):
    folder = tmp_path / "reports"
    folder.mkdir()
    files = {
        "escape": report("evil\x1b]0;title\x07\u202e\nforged Synced", "Failed",
                         message="\x1b[2J" * 999),
        "state": report("liar", "\x1b[32mSynced", findingCount=10 ** 30),
        "types": '{"site": [], "generatedAt": -1, "apps": [1, null, {"findings": 3}]}',
        "windows": "\ufeff" + report("windows") + "\r\n",
        "cut": report("cut")[:40], "empty": "", "deep": "[" * 100000, "huge": " " * (9 << 20),
    }
    for name, text in files.items():
        (folder / f"{name}.json").write_text(text)
    os.mkfifo(folder / "pipe.json")
    (folder / "link.json").symlink_to(folder / "windows.json")

    states = {site["from"]: site["state"] for site in office.ctl_json("fleet", folder)["sites"]}
    assert states == {"escape.json": "Failed", "state.json": "Unknown", "types.json": "Unknown",
                      "windows.json": "Synced",
                      **{f"{name}.json": "Unreadable" for name in ("cut", "empty", "deep", "huge")}}
    table = office.ctl("fleet", folder).stdout
    assert len(table.splitlines()) == len(files) + 3
    assert table.replace("\n", "").isprintable()
    assert "no folder" in office.ctl("fleet", tmp_path / "absent", expect=1).stderr


def test_a_printed_report_reads_back(agent, repo, make, tmp_path):
    agent.config["site"] = "harbour 7"
    revision = repo.commit({"app/a.yaml": make.config_map("a", k="1")})
    agent.once()
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports/a.json").write_text(agent.ctl("report").stdout)
    site, = agent.ctl_json("fleet", tmp_path / "reports")["sites"]
    assert (site["site"], site["state"], site["revision"]) == ("harbour 7", "Synced", revision)


def test_a_report_is_pushed_only_when_it_changes(agent, repo, make, hub):
    agent.config.update(site="ship ..1", report={"url": str(hub.path)})
    revision = repo.commit({"app/a.yaml": make.config_map("a", k="1")})
    agent.once()
    assert agent.ctl_json("fleet", hub.path)["sites"][0]["revision"] == revision

    # A second push would bring the ref back.
    hub.git("update-ref", "-d", PREFIX + "ship%20%2E.1")
    agent.once()
    assert hub.git("for-each-ref", PREFIX) == ""

    agent.start()
    repo.commit({"app/a.yaml": "a: ["})
    agent.sync(expect=1)
    agent.wait_until(lambda: [site["state"] for site in agent.ctl_json("fleet", hub.path)["sites"]]
                     == ["Failed"])
