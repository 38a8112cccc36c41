"""A site that gets bundles and nothing else."""
import re
import shlex
import shutil
import subprocess

from support.git_ssh import Signer


def bundle(repo, path, *revisions):
    repo.git("bundle", "create", "--quiet", path, *revisions)
    return path


def test_the_life_of_a_site_with_no_network(site, agent, repo, kube, inbox, signer, tmp_path):
    first = site.commit(1)
    full = bundle(repo, tmp_path / "full.bundle", "main")
    agent.source["interval"] = "200ms"
    agent.start().wait_finding("SourceUnreachable")
    shutil.copy(full, inbox)
    agent.wait_synced(first)

    second = site.commit(2)
    update = bundle(repo, tmp_path / "update.bundle", f"{first}..main").read_bytes()
    (inbox / "update.bundle").write_bytes(update[:-30])
    assert "update.bundle: it is incomplete" in site.complaint()
    (inbox / "update.bundle").write_bytes(update)
    agent.wait_synced(second)

    assert "is older than" in agent.ctl("import", full, expect=1).stderr
    Signer(tmp_path / "stranger").sign_for(repo)
    site.commit("stranger")
    bundle(repo, inbox / "stranger.bundle", f"{second}..main")
    assert "not in allowedSigners" in site.complaint()
    assert site.version() == "2"

    agent.stop()
    shutil.rmtree(inbox)
    shutil.rmtree(repo.path)
    agent.start().wait_synced(second)
    kube.patch("ConfigMap/a", {"data": {"version": "edited"}})
    agent.wait_until(lambda: site.version() == "2")
    assert agent.findings("SourceUnreachable")
    assert agent.blame("ConfigMap/a", "-n", kube.namespace)["data.version"]["revision"] == second
    agent.ctl("diff")
    assert first[:7] in agent.ctl("history", agent.app).stdout
    agent.ctl("rollback", agent.app)
    assert site.version() == "1"


def test_bundles_come_in_any_order_and_a_gap_names_the_command(site, agent, repo, inbox):
    first = site.commit(1)
    bundle(repo, inbox / "z.bundle", "main")
    (inbox / "README.txt").write_text("Not a bundle, and no concern of ours.")
    agent.once()
    missing = site.commit(2)
    site.commit(3)
    bundle(repo, inbox / "a.bundle", f"{missing}..main")
    complaint = site.complaint()
    assert missing in complaint and "README" not in complaint and site.version() == "1"
    command = re.search(r"git (bundle create .*)", complaint).group(1)
    assert command == f"bundle create update.bundle {first}..main"

    repo.git("reset", "--hard", missing)
    repo.git(*shlex.split(command))
    shutil.move(repo.path / "update.bundle", inbox)
    agent.once()
    assert site.version() == "3" and not agent.findings()


def test_a_bundle_without_its_files_does_not_keep_the_whole_one_out(site, agent, repo, inbox):
    commit = site.commit(1)
    pack = subprocess.check_output(["git", "-C", repo.path, "pack-objects", "--quiet", "--stdout"],
                                   input=f"{commit}\n".encode())
    header = f"# v2 git bundle\n{commit} refs/heads/main\n\n"
    (inbox / "hollow.bundle").write_bytes(header.encode() + pack)
    assert "lacks commits or files" in site.complaint()
    bundle(repo, inbox / "whole.bundle", "main")
    agent.once()
    assert site.version() == "1"


def test_an_old_bundle_cannot_move_a_site_that_lost_its_state(site, agent, repo, inbox, tmp_path):
    site.commit(1)
    old = bundle(repo, tmp_path / "old.bundle", "main")
    site.commit(2)
    bundle(repo, inbox / "site.bundle", "main")
    agent.once()
    shutil.rmtree(agent.state)
    shutil.copy(old, inbox / "site.bundle")
    assert "only moves forward" in site.complaint()
    assert site.version() == "2"
    site.commit(3)
    bundle(repo, inbox / "new.bundle", "main")
    agent.once()
    assert site.version() == "3"


def test_with_allow_rewind_the_latest_arrival_wins(site, agent, repo, inbox, tmp_path):
    agent.source["allowRewind"] = True
    site.commit(1)
    old = bundle(repo, tmp_path / "old.bundle", "main")
    site.commit(2)
    bundle(repo, inbox / "new.bundle", "main")
    agent.once()
    shutil.copy(old, inbox)
    for _ in range(2):
        agent.once()
        assert site.version() == "1"


def test_import_works_with_and_without_the_daemon(site, agent, repo, inbox, tmp_path):
    first = site.commit(1)
    assert first[:7] in agent.ctl("import", bundle(repo, tmp_path / "1", "main")).stdout
    agent.start().wait_synced(first)
    second = site.commit(2)
    update = bundle(repo, tmp_path / "2", f"{first}..main")
    assert agent.ctl_json("import", update)["revision"] == second
    agent.wait_synced(second)
    assert "already" in agent.ctl("import", update).stdout

    repo.git("checkout", "-b", "other")
    site.commit(3)
    other = bundle(repo, tmp_path / "3", "other")
    assert "no branch main" in agent.ctl("import", other, expect=1).stderr
    assert "not a git bundle" in agent.ctl("import", agent.config_file, expect=1).stderr


def test_a_url_that_lags_behind_the_inbox_is_no_fault(site, agent, repo, inbox):
    agent.source["url"] = str(repo.path)
    first = site.arrives(1)
    site.commit(2)
    bundle(repo, inbox / "update.bundle", f"{first}..main")
    repo.git("reset", "--hard", first)
    for _ in range(2):
        agent.once()
        assert site.version() == "2" and not agent.findings()


def test_images_lists_what_a_revision_needs(agent, repo, make):
    web = make.deployment("web", image="example.com/web:1")
    pod = web["spec"]["template"]["spec"]
    pod["initContainers"] = [{"name": "prepare", "image": "example.com/tools:2"}]
    repo.commit({"app/a.yaml": [web, make.deployment("twin", image="example.com/web:1"),
                                make.config_map("a", image="not an image")]})
    agent.once()
    assert agent.ctl("images").stdout == "example.com/tools:2\nexample.com/web:1\n"
    repo.commit({"app/a.yaml": make.deployment("web", image="example.com/web:2")})
    assert agent.ctl("images", "--revision", "main").stdout == "example.com/web:2\n"
    assert agent.ctl("images", "--local", repo.path).stdout == "example.com/web:2\n"
