"""A git repository, made with the real git, on the branch main."""
import os
import subprocess
from pathlib import Path

from support.host import direct_environment
from support.manifests import to_yaml

GIT_SETTINGS = {
    "GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_SYSTEM": os.devnull,
    "GIT_AUTHOR_NAME": "Test", "GIT_AUTHOR_EMAIL": "test@example.com",
    "GIT_COMMITTER_NAME": "Test", "GIT_COMMITTER_EMAIL": "test@example.com",
}


def write_files(folder: Path, files):
    """A value is text, bytes, a manifest or a list of manifests. None removes the file."""
    for name, content in files.items():
        path = folder / name
        if content is None:
            path.unlink()
            continue
        if isinstance(content, (dict, list)):
            content = to_yaml(content)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)


class Repository:
    def __init__(self, path: Path):
        self.path = path
        path.mkdir(parents=True, exist_ok=True)
        self.git("init", "--quiet", "--template=", "--initial-branch=main")

    def git(self, *arguments, stdin=None):
        result = subprocess.run(
            ["git", "-c", "gc.auto=0", "-c", "maintenance.auto=false", *map(str, arguments)],
            cwd=self.path, input=stdin, capture_output=True, text=True,
            env={**direct_environment(), **GIT_SETTINGS})
        assert result.returncode == 0, result.stderr
        return result.stdout.strip()

    def commit(self, files=None, message="Change the manifests"):
        """Writes `files` as write_files() does, commits the whole folder and returns the id."""
        write_files(self.path, files or {})
        self.git("add", "--all", "--force")
        self.git("commit", "--quiet", "--allow-empty", "--message", message)
        return self.head()

    def head(self):
        return self.git("rev-parse", "HEAD")

    def line_of(self, name, text):
        """The number of the first line of a file that holds `text`."""
        lines = (self.path / name).read_text().splitlines()
        return next(number for number, line in enumerate(lines, 1) if text in line)
