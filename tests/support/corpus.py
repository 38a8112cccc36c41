"""Manifests of public repositories, kept beside this one. What uses them skips without them."""
import json
import tarfile

from support.host import SHARED

REAL_TREES = SHARED / "conformance" / "real"


def real_trees():
    index = REAL_TREES / "index.json"
    return json.loads(index.read_text()) if index.exists() else []


def unpack(archive, folder):
    with tarfile.open(REAL_TREES / archive) as opened:
        opened.extractall(folder)
    return folder
