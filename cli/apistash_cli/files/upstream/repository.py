"""Somebody else's repository, in a temporary folder. Nothing in it is run, and no link followed."""

import os
import re
import shutil
import tempfile
import weakref
from contextlib import suppress
from pathlib import Path

from apistash.models.upstream import ADDRESS, COMMIT, REF, without_credentials
from apistash_cli.files.walk import NOT_FOLLOWED
from apistash_cli.system import bounded_git, output
from apistash_cli.system.failure import Failure

MAX_FILES, MAX_BYTES = 20_000, 300 * 2**20
HISTORY = 200
# It wins over the repository's own .gitattributes, so files come out as they were committed.
_AS_COMMITTED = "* -text -eol -filter -ident -working-tree-encoding !diff\n"
_NEEDS_A_LOGIN = re.compile(r"(?i)(not read|to get) (user|pass)|authentication failed|denied \(")


def is_address(text: str) -> bool:
    return bool(re.match(r"[A-Za-z][\w+.-]+:(//|:)|[\w.-]+@[\w.-]+:", text))


class Repository:
    def __init__(self, address: str, start: Path = Path()) -> None:
        """`address` can also be the path of a repository on this machine, counted from `start`."""
        if not is_address(address) and address[:1] != "-" and (start / address).is_dir():
            address = (start / address).resolve().as_uri()
        self.address, self._typed = without_credentials(address), address
        if not re.fullmatch(ADDRESS, address) or ":" not in address:
            raise Failure(
                f"{self.address[:200]} is no git address, such as https://HOST/OWNER/NAME"
            )
        if re.match(r"[^/]*://[^/:\[]*:(?!\d*/)[^/@]*/.*@", address):
            raise Failure(f"The password for {self.address} has a slash. Write that as %2F.")
        last = re.split("[/:]", self.address.rstrip("/").removesuffix(".git").rstrip("/"))[-1]
        self.name = re.sub(r"[^\w.-]|^\.", "-", last)[:100] or "repository"
        self._home = Path(tempfile.mkdtemp(prefix="apistash-")).resolve()
        weakref.finalize(self, shutil.rmtree, self._home, ignore_errors=True)
        (self._home / "store/info").mkdir(parents=True)
        (self._home / "store/info/attributes").write_text(_AS_COMMITTED)
        self._git("init", "--quiet", "--bare", "--template=")
        self._tips, self._failed = dict[str, str](), dict[str, Failure]()
        self._checkouts: dict[tuple[str, str], Path] = {}

    def tip(self, ref: str, depth: int = 1) -> str:
        """The commit that a branch or a tag stands for now. No `ref` is the default branch."""
        if ref and not re.fullmatch(REF, ref):
            raise Failure(f"'{ref[:200]}' is no branch, tag or commit")
        if ref not in self._tips:
            self._fetch(ref or "HEAD", depth)
            self._tips[ref] = self._git("rev-parse", "FETCH_HEAD^{commit}").decode().strip()
        return self._tips[ref]

    def require(self, commit: str, ref: str) -> None:
        """Fetches one commit: by itself or, from a server that refuses that, with its branch."""
        if not re.fullmatch(COMMIT, commit):
            raise Failure(f"'{commit[:200]}' is no commit's whole hash")
        if not self._has(commit):
            with suppress(bounded_git.Refused):
                self._fetch(commit, 1)
        if not self._has(commit):
            self.tip(ref, 5 * HISTORY)
        if not self._has(commit):
            raise Failure(f"{self.address} no longer has the commit {commit[:12]}")

    def checkout(self, commit: str, path: str = "") -> Path:
        """A folder with the commit's files. Of a large repository, only those that `path` needs."""
        if found := self._checkouts.get((commit, "")) or self._checkouts.get((commit, path)):
            return found
        listed = self._git("ls-tree", "-r", "-l", "-z", commit).split(b"\0")
        rows = (line.partition(b"\t") for line in listed if line)
        every = {os.fsdecode(name): facts.split() for facts, _, name in rows}
        files = {name: facts for name, facts in every.items() if facts[1] == b"blob"}
        if _fits(files):
            path = ""
        else:
            files = {name: facts for name, facts in files.items() if _is_near(name, path)}
        if not _fits(files):
            raise Failure(
                f"{self.address} is over the limit of {MAX_FILES:,} files or "
                f"{MAX_BYTES // 2**20} MiB. Name a smaller part of it with a path."
            )
        folder = self._home / str(len(self._checkouts)) / self.name
        self._git("worktree", "add", "--quiet", "--detach", "--no-checkout", str(folder), commit)
        self._git("read-tree", commit, at=folder)
        names = b"\0".join(map(os.fsencode, files))
        self._git("checkout-index", "--force", "-z", "--stdin", at=folder, given=names)
        # A link and a submodule each become a link to nothing, which a reader refuses by name.
        for name, facts in every.items():
            if facts[0] in (b"120000", b"160000") and (link := folder / name).parent.is_dir():
                link.unlink(missing_ok=True)
                try:
                    link.symlink_to(NOT_FOLLOWED)
                except OSError:
                    output.warn(f"{name} is a link or a submodule, and is left out.")
        self._checkouts[commit, path] = folder
        return folder

    def log(self, old: str, new: str, path: str) -> list[str]:
        """The commits that changed a path, newest first."""
        shown = "--format=%h %as %an: %s", f"--max-count={HISTORY}"
        found = self._git("log", *shown, f"{old}..{new}", "--", path or ".")
        return found.decode(errors="replace").splitlines()

    def diff(self, old: str, new: str, path: str) -> str:
        plain = "--no-ext-diff", "--no-textconv", "--no-color"
        return self._git("diff", *plain, old, new, "--", path or ".").decode(errors="replace")

    def _has(self, commit: str) -> bool:
        with suppress(bounded_git.Refused):
            return self._git("cat-file", "-t", commit).strip() == b"commit"
        return False

    def _fetch(self, what: str, depth: int) -> None:
        alone = "--no-tags", "--no-recurse-submodules", "--progress", f"--depth={depth}"
        if failure := self._failed.get(what):  # so that a hundred items wait for it only once
            raise failure
        try:
            self._git("fetch", *alone, "--", self._typed, what)
        except Failure as failure:
            raise self._failed.setdefault(what, failure) from None

    def _git(self, *arguments: str, at: Path | None = None, given: bytes = b"") -> bytes:
        try:
            return bounded_git.run(self._home / "store", *arguments, at=at, given=given)
        except Failure as failure:
            cause = re.sub(r"(?<=://)[^/\s]*@|\?[^\s']*", "", str(failure)).replace("fatal: ", "")
            if _NEEDS_A_LOGIN.search(cause):
                cause = "it asks for a password, or does not exist. First let `git` read it unasked"
            raise type(failure)(f"{self.address} cannot be read: {cause.rstrip('.')}.") from None


class Repositories:
    """Keeps the repositories of one command, so that each is fetched only once."""

    def __init__(self, start: Path = Path()) -> None:
        self._start, self._known = start, dict[str, Repository]()

    def at(self, address: str) -> Repository:
        if address not in self._known:
            self._known[address] = Repository(address, self._start)
        return self._known[address]


def _fits(files: dict[str, list[bytes]]) -> bool:
    return len(files) <= MAX_FILES and sum(int(facts[3]) for facts in files.values()) <= MAX_BYTES


def _is_near(name: str, path: str) -> bool:
    """Whether a file is inside the path, or is a licence above it."""
    folder, _, last = name.rpartition("/")
    is_above = f"/{path}/".startswith(f"/{folder}/".replace("//", "/"))
    is_licence = is_above and re.match("(?i)licen[cs]e|copying", last)
    return bool(not path or f"{name}/".startswith(f"{path}/") or is_licence)
