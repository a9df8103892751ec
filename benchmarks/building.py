"""Builds what is measured: the layer as `sam build` does, and each peer with its bytecode."""

import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[1]
WORK = ROOT / ".tools" / "benchmarks"


@dataclass(frozen=True)
class Server:
    title: str
    module: str
    path: tuple[Path, ...]


def _uv(*arguments: object) -> str:
    command = ["uv", "--quiet", *map(str, arguments)]
    return subprocess.check_output(command, cwd=ROOT, text=True).strip()


def python() -> str:
    """Lambda's version."""
    return _uv("run", "--no-project", "--python", "3.13", "python", "-c", _OWN_PATH)


_OWN_PATH = "import os, sys; print(os.path.realpath(sys.executable))"


def apistash() -> dict[str, Server]:
    """The two functions that start a task, on one build of the layer."""
    shutil.rmtree(layer := WORK / "layer" / "python", ignore_errors=True)
    bundle = [python(), "scripts/bundle.py", "layer", "layers/shared", str(layer)]
    subprocess.run(bundle, cwd=ROOT, check=True)
    titles = {"mcp": "apistash", "delivery": "apistash, for the hook"}
    return {n: Server(t, "handler", (ROOT / "functions" / n, layer)) for n, t in titles.items()}


def zipped_megabytes() -> float:
    archive = shutil.make_archive(str(WORK / "layer"), "zip", WORK / "layer")
    return Path(archive).stat().st_size / 1e6


def peers() -> dict[str, Server]:
    """Each has the layer's versions of shared libraries, and its trimmed botocore data.

    Build the layer first.
    """
    locked = WORK / "constraints.txt"
    _uv("export", "--frozen", "--no-hashes", "--only-group", "layer", "--output-file", locked)
    wanted = {
        "floor": ("The floor", "aws-lambda-powertools", "pydantic"),
        "labs": ("awslabs.mcp-lambda-handler", "awslabs.mcp-lambda-handler==0.1.15"),
        "official": ("Official SDK with Mangum", "mcp==2.4.1", "mangum"),
        "fast": ("FastMCP with Mangum", "fastmcp==4.2.10", "mangum"),
    }
    built = {}
    for module, (title, *packages) in wanted.items():
        target = WORK / module
        where = ("--python", python(), "--target", target, "--constraints", locked)
        _uv("pip", "install", *where, "--compile-bytecode", "boto3", *packages)
        shutil.rmtree(data := target / "botocore" / "data")
        shutil.copytree(WORK / "layer" / "python" / "botocore" / "data", data)
        built[module] = Server(title, module, (ROOT / "benchmarks" / "peers", target))
    return built
