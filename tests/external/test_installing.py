"""The README's way to a session, with the command installed outside the checkout."""

import os
import subprocess
import sys

import httpx
import pytest

from tests.support.command import serving
from tests.support.laptop import Laptop
from tests.support.loopback import package_index
from tests.support.sam import ROOT
from tests.support.stand_in import text_of


def run(*command, **options):
    subprocess.run(command, check=True, capture_output=True, **options)


def fetched(source, folder):
    if source == "clone":
        run("git", "clone", ROOT, folder)
        return folder
    if source == "wheel":
        run("uv", "build", "--out-dir", folder, ROOT)
        return next(folder.glob("*.whl"))
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("source", ["clone", "wheel", "git"])
def test_from_serve_to_a_session_with_its_role(tmp_path, source):
    tools = {"UV_TOOL_DIR": tmp_path / "tools", "UV_TOOL_BIN_DIR": tmp_path / "bin"}
    install = ("uv", "tool", "install", "--python", sys.executable)
    with package_index():
        run(*install, fetched(source, tmp_path / "source"), env=os.environ | tools, cwd=tmp_path)
    laptop, project = Laptop(tmp_path / "home"), tmp_path / "project"
    laptop.environment["PATH"] = f"{tmp_path / 'bin'}{os.pathsep}{laptop.environment['PATH']}"
    laptop.git("init", project)

    at_home = {"env": {"HOME": laptop.home} | laptop.environment, "cwd": laptop.home}
    with serving(tmp_path / "data", command=["apistash"], **at_home) as server:
        laptop.run("apistash", "connect", "claude-code", cwd=project)
        request = text_of(laptop.session("claude-code", project).turns[0])
        assert "You are a backend engineer on Tidewater's booking service" in request
        assert "backend-engineer" in laptop.run("apistash", "doctor", cwd=project)
        with httpx.Client(base_url=server.url, trust_env=False) as http:
            assert http.post("/v1/custom_tools/call").status_code == 401
            assert http.get("/dashboard").status_code == 200
