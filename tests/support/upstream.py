"""Somebody else's git repository, on this machine."""

import subprocess

from tests.support.files import write


class Theirs:
    def __init__(self, folder, files):
        self.folder, self.address = write(folder, files), folder.as_uri()
        self.git("init", "-q", "-b", "main")
        self.first = self.commit({}, "Begin")

    def git(self, *arguments):
        command = ["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments]
        return subprocess.check_output(command, cwd=self.folder, text=True).strip()

    def commit(self, files, message="Change"):
        write(self.folder, files)
        self.git("add", "-A", "-f")
        self.git("commit", "-qm", message)
        return self.git("rev-parse", "HEAD")
