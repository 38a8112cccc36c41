"""The mirror stays small, and damage to it is mended and never read as deleted files."""
import shutil

import pytest


def overwrite(path, change):
    content = path.read_bytes()
    path.unlink()
    path.write_bytes(change(content))


def flip_middle(content):
    middle = len(content) // 2
    return content[:middle] + bytes(byte ^ 0xFF for byte in content[middle:middle + 40]) + \
        content[middle + 40:]


DAMAGES = {
    "cut pack": lambda pack: overwrite(pack, lambda content: content[:len(content) // 2]),
    "flipped bytes": lambda pack: overwrite(pack, flip_middle),
    "empty index": lambda pack: overwrite(pack.with_suffix(".idx"), lambda content: b""),
    "lost pack": lambda pack: pack.unlink(),
    "lost mirror": lambda pack: shutil.rmtree(pack.parents[2]),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_damage_deletes_nothing_and_is_mended(site, agent, repo, make, kube, http, damage):
    repo.commit({f"app/{name}.yaml": make.config_map(name) for name in "bcdefg"})
    site.arrives(1)
    site.arrives(2)
    DAMAGES[damage](site.packs()[-1])
    http.authorization = "closed for now"
    agent.source["interval"] = "200ms"
    agent.start().sync(expect=None)
    assert set("abcdefg") <= set(kube.names("ConfigMap"))
    http.authorization = None
    agent.wait_synced(site.commit(3))
    assert set("abcdefg") <= set(kube.names("ConfigMap"))


def test_a_damaged_mirror_is_mended_from_the_inbox(site, agent, repo, inbox):
    site.commit(1)
    repo.git("bundle", "create", inbox / "site.bundle", "main")
    agent.once()
    (inbox / "site.bundle").unlink()
    DAMAGES["cut pack"](site.packs()[0])
    assert "git bundle create full.bundle main" in site.complaint()
    site.commit(2)
    repo.git("bundle", "create", inbox / "site.bundle", "main")
    agent.once()
    assert site.version() == "2"


def test_a_packed_repository_seeds_the_mirror(site, repo):
    site.commit(0)
    repo.git("gc", "--quiet")
    site.arrives(1)
    site.arrives(2)
    assert next(repo.path.glob(".git/objects/pack/*.pack")).name in [p.name for p in site.packs()]
    repo.git("--git-dir", site.packs()[0].parents[2], "fsck", "--full")


def test_what_a_killed_fetch_leaves_is_no_obstacle(site):
    site.arrives(1)
    packs = site.packs()[0].parent
    litter = [packs / "pack_git2_a1b2c3", packs / f"pack-{'0' * 40}.idx", packs / "pack.idx.lock"]
    for path in [*litter, packs.parents[1] / "packed-refs.lock", packs.parents[1] / "packed-refs"]:
        path.write_text("half written")
    site.arrives(2)
    assert not any(path.exists() for path in litter)


@pytest.mark.parametrize("packed", [False, pytest.param(True, marks=pytest.mark.soak)])
def test_packs_are_merged_and_a_replaced_commit_stays_for_rollback(site, agent, repo, packed):
    first = site.commit(0)
    if packed:
        repo.git("gc", "--quiet")
    agent.start().wait_synced(first)
    replaced = site.arrives("replaced")
    repo.git("reset", "--hard", first)
    for version in range(1, 14):
        site.arrives(version)
    assert len(site.packs()) < 8
    repo.git("--git-dir", site.packs()[0].parents[2], "fsck", "--full")
    shutil.rmtree(repo.path)
    agent.ctl("rollback", agent.app, replaced[:8])
    assert site.version() == "replaced"
