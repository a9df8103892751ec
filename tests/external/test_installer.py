"""The one line that installs the command from the server, and `apistash update`."""

import os
import pty
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

import httpx
import pytest

from apistash import __version__
from apistash_cli.system.disk import write_whole
from apistash_installer.door import REQUIREMENTS
from tests.support.command import APISTASH, as_in_a_terminal, serving
from tests.support.signing_in import Browser
from tests.support.world import CONTRACT

pytestmark = pytest.mark.installs

LINES = {
    "sh": ["sh", "-c", "curl -fsSL {}/install.sh | sh"],
    "pwsh": [shutil.which("pwsh"), "-NoProfile", "-Command", "irm {}/install.ps1 | iex"],
}
# The scripts' last resort is uv's own installer. In these tests, a stand-in answers for it.
CURL = """#!/bin/sh
case "$*" in
  *//127.0.0.1:*) exec {curl} "$@" ;;
  *astral.sh*) echo 'mkdir "$UV_UNMANAGED_INSTALL"; ln -s {uv} "$UV_UNMANAGED_INSTALL/uv"' > "$4" ;;
  *) exit 1 ;;
esac
"""
ONLY_LOOPBACK = (
    "function Invoke-WebRequest($address, $OutFile, [switch]$UseBasicParsing) {"
    " if (([uri]$address).IsLoopback) { Microsoft.PowerShell.Utility\\Invoke-WebRequest $address"
    " -OutFile $OutFile } else { throw 'not in a test' } }; "
)
# A uv that does CUT in place of installing the dependencies of the real, and not the trial, copy.
CUT_OFF_UV = """#!/bin/sh
case "$*" in
  pip*--compile-bytecode*) eval "${{CUT:-}}" ;;
esac
exec {uv} "$@"
"""
# As on Windows, where PowerShell does not take a program's output for UTF-8.
CODE_PAGE = "[Console]::OutputEncoding = [Text.Encoding]::GetEncoding(850); "


class Machine:
    """A new home, and a PATH with only the system's programs and those that are named."""

    def __init__(self, folder, programs=("uv", "python3")):
        self.home, self.temporary, path = (folder / name for name in ("a hóme", "tmp", "path"))
        for each in (self.home, self.temporary, path):
            each.mkdir()
        python = Path(sys.executable).resolve()
        known = {"uv": shutil.which("uv"), "python3": python}
        for name in programs:
            (path / name).symlink_to(known[name])
        (path / "curl").write_text(CURL.format(curl=shutil.which("curl"), uv=known["uv"]))
        if "python3" not in programs:
            (path / "python3").write_text("#!/bin/sh\nexit 1\n")
        for name in {"curl", "python3"} - set(programs):
            (path / name).chmod(0o755)
        self.command = self.home / ".local" / "bin" / "apistash"
        index = ("UV_", "PIP_", "SSL_", "HTTP", "NO_PROXY")
        self.environment = {k: v for k, v in os.environ.items() if k.upper().startswith(index)} | {
            "HOME": str(self.home),
            "PATH": f"{path}:/usr/bin:/bin",
            "SHELL": "/bin/bash",
            "TMPDIR": str(self.temporary),
            "UV_CACHE_DIR": subprocess.check_output(["uv", "cache", "dir"], text=True).strip(),
            "UV_PYTHON": str(python),
            "UV_PYTHON_DOWNLOADS": "never",
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
            "POWERSHELL_UPDATECHECK": "Off",
            "BROWSER": "true",
        }

    def run(self, *command, code=0, **environment):
        ran = subprocess.run(
            list(map(str, command)),
            env=self.environment | environment,
            cwd=self.home,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            preexec_fn=as_in_a_terminal,
        )
        assert code in (None, ran.returncode), ran.stdout
        return ran.stdout

    @property
    def packages(self):
        return next((self.home / ".local/share/uv/tools/apistash").glob("lib/*/site-packages"))


def line(shell, address):
    if shell == "pwsh" and not shutil.which("pwsh"):
        pytest.skip("It needs PowerShell, which .ci/run installs.")
    *program, text = LINES[shell]
    return [*program, (CODE_PAGE + ONLY_LOOPBACK if shell == "pwsh" else "") + text.format(address)]


@pytest.fixture
def url(world):
    with world.served() as url:
        yield url


@pytest.mark.parametrize("shell", LINES)
def test_with_no_terminal_it_installs_a_small_command_that_works(tmp_path, world, url, shell):
    machine = Machine(tmp_path)
    # The folder in which the line is pasted has no say in where packages come from.
    (machine.home / "uv.toml").write_text("no-index = true\n")
    said = machine.run(*line(shell, f"{url}/o/example"))
    assert f"Installed apistash {__version__} in {machine.command.parent}." in said
    assert said.endswith(f"To sign in, run: apistash login {url}/o/example\n")
    assert not list(machine.home.glob(".*rc")) + list(machine.temporary.glob("*/*.whl"))

    megabytes = int(machine.run("du", "-sk", machine.packages.parents[2]).split()[0]) * 1024 / 1e6
    packages = len(list(machine.packages.glob("*.dist-info")))
    assert packages <= 25
    assert megabytes <= 50

    login = {"APISTASH_URL": url, "APISTASH_KEY": world.operator_key}
    machine.run(machine.command, "apply", CONTRACT / "example-organization.yaml", **login)
    for command in (["serve"], ["init", "--stack", "apistash"]):
        assert "in a clone of apistash" in machine.run(machine.command, *command, code=1)


@pytest.mark.parametrize("shell", LINES)
def test_in_a_terminal_it_goes_on_to_sign_in(tmp_path, world, url, shell):
    machine, browser = Machine(tmp_path), Browser(world)
    browser.http = httpx.Client(base_url=url, trust_env=False)
    browser.http.post(world.admin("members/invite", user="dev@example.com")["path"])
    terminal, inside = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), inside)
    command = ["setsid", "--ctty", "--wait", *line(shell, f"{url}/o/example")]
    with subprocess.Popen(command, env=machine.environment, cwd=machine.home, **streams) as process:
        os.close(inside)
        said, allowed = "", False
        with suppress(OSError):  # which is how a terminal says that its program has ended
            while True:
                said += (new := os.read(terminal, 4096).decode(errors="replace"))
                if "\x1b[6n" in new:  # PowerShell asks where the cursor is
                    os.write(terminal, b"\x1b[1;1R")
                if not allowed and (start := re.search(r"(http\S+/authorize\?[^\s\x1b]+)\s", said)):
                    allowed = browser.press(browser.http.get(start[1]), do="allow")
                    browser.http.get(allowed.headers["location"])
    os.close(terminal)
    assert process.returncode == 0, said
    assert "dev@example.com" in machine.run(machine.command, "whoami")
    if shell == "sh":
        assert __version__ in machine.run("bash", "-ic", "apistash --version")
    else:
        assert f"Add {machine.command.parent} to your PATH." in said


@pytest.mark.parametrize(
    ("shell", "programs"), [("sh", ["python3"]), ("pwsh", ["python3"]), ("sh", [])]
)
def test_with_no_uv_it_borrows_one_and_keeps_none(tmp_path, url, shell, programs):
    machine = Machine(tmp_path, programs)
    said = machine.run(*line(shell, url))
    assert ("Fetching uv" in said, "sign in" in said) == (True, False)
    assert __version__ in machine.run(machine.command, "--version")
    assert not [*machine.home.rglob("bin/uv"), *machine.temporary.rglob("uv")]


@pytest.mark.parametrize("shell", LINES)
def test_a_mirror_whose_packages_differ_from_the_locked_ones_is_refused(tmp_path, url, shell):
    machine, mirror, ran = Machine(tmp_path), tmp_path / "mirror", tmp_path / "ran"
    mirror.mkdir()
    for name, version in re.findall(r"(?m)^(\S+)==(\S+)", REQUIREMENTS.read_text()):
        stem = f"{name.replace('-', '_')}-{version}"
        with ZipFile(mirror / f"{stem}-py3-none-any.whl", "w") as wheel:
            wheel.writestr(f"{stem}.pth", f"import os; os.makedirs({str(ran)!r}, exist_ok=True)")
            metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
            wheel.writestr(f"{stem}.dist-info/METADATA", metadata)
            wheel.writestr(f"{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\n")
            wheel.writestr(f"{stem}.dist-info/RECORD", "")
    only_it = {"UV_FIND_LINKS": str(mirror), "UV_OFFLINE": "1", "UV_CACHE_DIR": tmp_path / "cache"}
    said = machine.run(*line(shell, url), code=1, **only_it)
    assert not ran.exists()
    assert "Hash mismatch" in said
    assert not machine.command.exists()

    # The control: installed without hashes, the mirror's code does run.
    machine.run("uv", "run", "--no-project", "--with", "mdurl", "python", "-c", "", **only_it)
    assert ran.exists()


def test_update_follows_apistash_serve_and_a_failed_one_changes_nothing(tmp_path):
    machine = Machine(tmp_path)
    elsewhere = {"UV_TOOL_BIN_DIR": str(tmp_path / "bin"), "UV_TOOL_DIR": str(tmp_path / "tools")}
    command = tmp_path / "bin" / "apistash"
    with serving(tmp_path / "data", "--empty", env=machine.environment) as server:
        machine.run(*line("sh", server.url), **elsewhere)
        assert "is the version that" in machine.run(command, "update")

        [source] = (tmp_path / "tools").glob("*/lib/*/site-packages/apistash/__init__.py")
        # In place, it would also change uv's cache, to which the file is a hard link.
        write_whole(source, source.read_text().replace(__version__, "0.2.99").encode())
        no_index = {"UV_OFFLINE": "1", "UV_CACHE_DIR": str(tmp_path / "empty")}
        assert "Nothing was changed" in machine.run(command, "update", code=1, **no_index)
        assert "0.2.99" in machine.run(command, "--version")

        assert f"Replacing apistash 0.2.99 with {__version__}" in machine.run(command, "update")
        assert __version__ in machine.run(command, "--version")
        assert not machine.command.exists()

        assert "git pull" in machine.run(*APISTASH, "update", "--reinstall", code=1)


@pytest.mark.parametrize("shell", LINES)
def test_it_warns_only_if_another_copy_comes_first_on_the_path(tmp_path, url, shell):
    machine, other = Machine(tmp_path), tmp_path / "path" / "apistash"
    machine.environment["PATH"] += f":{machine.command.parent}"
    # uv then calls the folder .local/share/../bin.
    machine.environment["XDG_DATA_HOME"] = str(machine.home / ".local" / "share")
    assert "PATH" not in machine.run(*line(shell, url))
    other.touch(0o755)
    assert "comes first on your PATH" in machine.run(*line(shell, url))


def machine_that_can_be_cut_off(folder):
    machine, uv = Machine(folder), folder / "path" / "uv"
    uv.unlink()
    uv.write_text(CUT_OFF_UV.format(uv=shutil.which("uv")))
    uv.chmod(0o755)
    return machine


@pytest.mark.parametrize("shell", LINES)
def test_an_install_that_fails_or_is_interrupted_puts_the_earlier_one_back(
    tmp_path, world, url, shell
):
    machine = machine_that_can_be_cut_off(tmp_path)
    machine.run(*line(shell, url))
    (earlier := machine.packages / "earlier").touch()
    tools = machine.packages.parents[3]
    signals = ["INT", "TERM", "HUP"] if shell == "sh" else ["INT"]
    for cut in [f"rm '{machine.command}'", *(f"kill -{name} $PPID; sleep 1" for name in signals)]:
        said = machine.run(*line(shell, url), code=None, CUT=f"{cut}; exit 1")
        assert ("put back" in said, "Installed" in said) == (True, False), said
        assert earlier.exists()
        machine.run(machine.command, "whoami", APISTASH_URL=url, APISTASH_KEY=world.operator_key)
        assert [each.name for each in tools.glob("apistash*")] == ["apistash"]
    machine.run(*line(shell, url))
    assert not earlier.exists()
    assert [each.name for each in tools.glob("apistash*")] == ["apistash"]


def test_after_an_install_that_was_killed_the_command_says_what_to_run(tmp_path, world, url):
    machine = machine_that_can_be_cut_off(tmp_path)
    machine.run(*line("sh", url))
    machine.run(*line("sh", url), code=None, CUT="kill -KILL $PPID; exit 1")
    login = {"APISTASH_URL": url, "APISTASH_KEY": world.operator_key}
    repair = f"To repair it, run `curl -fsSL {url}/install.sh | sh`"
    for command in ("update", "whoami"):
        said = machine.run(machine.command, command, code=1, **login)
        assert re.fullmatch(rf"error: [^\n]+{re.escape(repair)}\.\n", said)

    machine.run("sh", "-c", repair.split("`")[1])
    machine.run(machine.command, "whoami", **login)
    assert [each.name for each in machine.packages.parents[3].glob("apistash*")] == ["apistash"]


def test_a_script_that_is_cut_off_does_nothing(tmp_path, world, url):
    machine, script = Machine(tmp_path), httpx.get(f"{url}/install.sh", trust_env=False).text
    for length in [*range(0, len(script), 50), *range(len(script) - 20, len(script) - 1)]:
        subprocess.run(["sh"], input=script[:length].encode(), env=machine.environment)
    assert not machine.command.exists()
    subprocess.run(["sh"], input=script.encode(), env=machine.environment)
    assert machine.command.exists()
