"""Runs `syncctl build`, or kustomize, on a site given as one text.

A line "@@ PATH" starts a file. What comes before the first is kustomization.yaml.
"""
import re
import subprocess
import textwrap

import pytest
import yaml

from support.host import SYNCCTL
from support.repository import write_files


class Result:
    def __init__(self, process):
        self.status = process.returncode
        self.out = process.stdout.decode()
        self.err = process.stderr.decode()

    @property
    def objects(self):
        assert self.status == 0, self.err
        return list(yaml.safe_load_all(self.out))

    @property
    def only(self):
        (found,) = self.objects
        return found

    def assert_refused(self, *parts):
        assert (self.status, self.out) == (1, "")
        for part in parts:
            assert part in self.err


class Folder:
    def __init__(self, path):
        self.path = path

    def write(self, text):
        top, *rest = re.split(r"^@@ (\S+)\n", textwrap.dedent(text).lstrip("\n"), flags=re.M)
        files = dict(zip(rest[::2], rest[1::2]))
        write_files(self.path, {"kustomization.yaml": top, **files} if top else files)
        return self

    def run(self, program, *arguments, **options):
        return Result(subprocess.run([program, "build", *arguments], cwd=self.path,
                                     capture_output=True, timeout=60, **options))

    def build(self, *arguments, **options):
        return self.run(SYNCCTL, *arguments, **options)

    def kustomize(self, *arguments):
        return self.run("kustomize", *arguments)


@pytest.fixture
def site(tmp_path):
    return Folder(tmp_path)
