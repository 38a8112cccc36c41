"""syncctl's command line, help, reference pages and looks."""
import json
import re
import subprocess

import pytest

from support.host import ROOT, SYNCCTL, SYNCD, direct_environment, halt, spawn
from support.terminal import on_terminal


def syncctl(*arguments, expect=0):
    result = subprocess.run([SYNCCTL, *map(str, arguments)], capture_output=True, text=True,
                            env=direct_environment())
    assert result.returncode == expect, result.stderr
    return result


def verbs():
    listing = syncctl("--help").stdout.split("Commands:\n")[1].split("\n\n")[0]
    return [line.split()[0] for line in listing.splitlines()]


def options_in(text):
    return set(re.findall(r"(?<![\w-])--[a-z][a-z-]+", text))


def test_every_help_has_examples_and_fits():
    for text in (syncctl(*verb, "--help").stdout for verb in [[], *([v] for v in verbs())]):
        assert max(map(len, text.splitlines())) <= 80, text
        assert "Commands:" in text or "syncctl " in text.split("Examples:")[1]


def test_reference_pages_match_the_program():
    page = (ROOT / "docs/commands.md").read_text()
    sections = dict(re.findall(r"^### (\w+)\n(.*?)(?=^##|\Z)", page, re.M | re.S))
    manual = (ROOT / "systemd/man/syncctl.1").read_text().replace("\\-", "-")
    assert sorted(sections) == sorted(verbs())
    common = options_in(syncctl("--help").stdout)
    assert common <= options_in(page) & options_in(manual)
    for verb, section in sections.items():
        options = options_in(syncctl(verb, "--help").stdout.split("Options:")[1].split("\n\n")[0])
        usage = section.split("```")[1]
        assert options_in(usage) - common == options - common, verb
        assert re.search(rf"^\.TP\n\.B[IR]? {verb}\b", manual, re.M), verb
        assert verb == "build" or options <= options_in(manual), verb


def test_daemon_options_are_documented():
    options = options_in(subprocess.check_output([SYNCD, "--help"], text=True))
    assert options <= options_in((ROOT / "docs/commands.md").read_text())
    assert options <= options_in((ROOT / "systemd/man/syncd.8").read_text().replace("\\-", "-"))


@pytest.mark.parametrize("line, message", [
    ("", "no command"),
    ("stauts", 'Did you mean "status"?'),
    ("status --wacth", "Did you mean --watch?"),
    ("status --watch=1", "--watch takes no value"),
    ("status -x", "unknown option -x"),
    ("status --confirm", "status has no option --confirm"),
    ("status a b", "too many arguments"),
    ("status -o", "-o needs a value"),
    ("status -o yaml", "use text or json"),
    ("history", "history needs APP"),
    ("hold cm/a data.k", "--for 2h"),
    ("hold cm/a data.k --for soon", "not a span of time"),
    ("diff --revision a --local .", "not both"),
    ("status --config /nonexistent.yaml", "/nonexistent.yaml"),
])
def test_bad_usage(line, message):
    result = syncctl(*line.split(), expect=2)
    assert message in result.stderr and result.stdout == ""


@pytest.mark.parametrize("line", ["--state-dir {} -o json status", "status -o=json --state-dir={}",
                                  "-ojson status --state-dir {}"])
def test_options_stand_anywhere(line, tmp_path):
    status = json.loads(syncctl(*line.format(tmp_path).split(), expect=1).stdout)
    assert (status["running"], status["apps"]) == (False, [])


def test_syncctl_loads_no_heavy_library():
    libraries = subprocess.check_output(["ldd", SYNCCTL], text=True)
    assert not re.search("libcurl|libgit2|libmicrohttpd|libsystemd", libraries)


def test_example_configuration_is_valid(tmp_path):
    text = (ROOT / "systemd/config.example.yaml").read_text()
    uncommented = re.sub(r"^( *)# (\w+: .*)", r"\1\2", text, flags=re.M)
    for content in (text, uncommented):
        # Nothing may reach for the example's hosts or the machine's own cluster.
        content = re.sub(r"https://\w+\.example\.com", "http://127.0.0.1:1", content)
        content = re.sub(r"/(etc|var|media)/", f"{tmp_path}/", content)
        (tmp_path / "config.yaml").write_text(content)
        report = syncctl("check", "-c", tmp_path / "config.yaml", "-o", "json", expect=1)
        assert json.loads(report.stdout)["checks"][0]["result"] == "ok"


def bash_completions(*words):
    script = ('source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _syncctl "$1"; '
              'echo "${COMPREPLY[@]}"')
    return subprocess.check_output(
        ["bash", "-c", script, ROOT / "systemd/completions/syncctl.bash", SYNCCTL, *words],
        text=True).split()


def test_completions(agent, repo, make, name):
    repo.commit({"app/a.yaml": make.config_map("a", k="1")})
    agent.once()
    assert bash_completions("s") == ["status", "sync", "suspend"]
    assert bash_completions("prune", "--con") == ["--config", "--confirm"]
    assert bash_completions("--config", agent.config_file, "history", "") == [name]
    subprocess.run(["zsh", "-n", ROOT / "systemd/completions/syncctl.zsh"], check=True)


def test_terminals_get_colour_and_80_columns_and_pipes_do_not(agent, repo, make, name):
    files = {"app/a.yaml": make.deployment("web"), "app/b.yaml": make.volume_claim("data")}
    repo.commit(files, message="A subject \x1b[2J that goes on " + "and on " * 20)
    agent.start().wait_synced()
    repo.commit({"app/b.yaml": None})
    agent.sync(expect=1)
    for line in ("status", f"history {name}", "blame deploy/web", "diff", f"prune {name}"):
        command = [SYNCCTL, "--config", agent.config_file, *line.split()]
        plain = on_terminal(command, {**agent.environment, "NO_COLOR": "1"})
        assert "\x1b" not in plain + agent.ctl(*line.split(), expect=None).output
        assert max(map(len, plain.splitlines())) <= 80, plain
        assert "\x1b[0m" in on_terminal(command, {**agent.environment, "NO_COLOR": ""})
    assert re.search(r"\d+[sm] ago", agent.ctl("history", name).stdout)
    for verb in ("status", "sync", "history", "suspend"):
        assert f'Did you mean "{name}"?' in agent.ctl(verb, name + "x", expect=2).stderr


def test_watch_prints_each_new_state(agent, repo, make, tmp_path):
    first = repo.commit({"app/a.yaml": make.config_map("a", k="1")})
    agent.start()
    output = tmp_path / "watch"
    watch = spawn([SYNCCTL, "--config", agent.config_file, "status", "--watch", "-o", "json"],
                  output)
    try:
        agent.wait_until(lambda: first in output.read_text())
        second = repo.commit({"app/a.yaml": make.config_map("a", k="2")})
        agent.sync()
        agent.wait_until(lambda: f'"revision":"{second}"' in output.read_text())
    finally:
        halt(watch)
    states = [json.loads(line) for line in output.read_text().splitlines()]
    assert all(earlier != later for earlier, later in zip(states, states[1:]))


def test_verbs_work_with_no_daemon(agent, repo, make, kube, name):
    repo.commit({"app/a.yaml": make.config_map("a", k="1")})
    assert "create ConfigMap" in agent.ctl("diff", expect=1).stdout
    agent.ctl("sync")
    assert kube.data("a") == {"k": "1"}
    agent.ctl("suspend", name)
    assert agent.app_status()["state"] == "Suspended"


def test_check_names_each_fault_and_goes_on(agent, repo, cluster, tmp_path):
    repo.commit({"app/README": ""})
    assert agent.ctl_json("check")["ok"]
    cluster.write_kubeconfig(tmp_path / "wrong", token="wrong")
    agent.config["clusters"]["other"] = {"kubeconfig": str(tmp_path / "wrong")}
    agent.config["sources"]["gone"] = {"url": str(tmp_path / "gone")}
    agent.config["webhook"] = {"secretFile": "absent"}
    checks = agent.ctl_json("check", expect=1)["checks"]
    results = {check["name"]: check["result"] for check in checks}
    assert {name for name, result in results.items() if result == "failed"} == {
        "cluster other", "source gone", "credential absent"}
    assert results["cluster local"] == results["source git"] == "ok"
    assert not agent.state.exists()
    agent.config["lisen"] = "x"
    assert "config.yaml:" in agent.ctl("check", expect=2).stderr
