"""The recipes of docs/cloud-agents.md and the example workflow, taken from the docs and run."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from tests.support.laptop import Laptop, write
from tests.support.loopback import package_index
from tests.support.peers import NODE_MODULES
from tests.support.platform import platform_on_loopback
from tests.support.stand_in import text_of
from tests.support.upstream import Theirs
from tests.support.world import World
from tests.test_docs import ROOT, blocks

PAGE = "cloud-agents.md"
ROLE, RULE, SUBAGENT = "You build the shop's pages.", "Never log a card.", "You audit payments."


def block(language, holding, page=PAGE):
    return next(text for text in blocks(page, language) if holding in text)


class Runner(Laptop):
    """A new machine with a repository and the clients, and no apistash command."""

    def __init__(self, folder, url, issuer):
        super().__init__(folder / "home")
        self.url, self.issuer, self.project = url, issuer, folder / "project"
        self.environment = {
            "PATH": f"{self.home}/.local/bin:{NODE_MODULES}/.bin:/usr/bin:/bin",
            "GITHUB_PATH": str(folder / "path"),
            "GITHUB_STEP_SUMMARY": str(folder / "summary"),
            "RUNNER_TEMP": str(folder / "temp"),
        }
        self.git("init", self.project)

    def here(self, text):
        text = text.replace("https://token.actions.githubusercontent.com", self.issuer)
        return text.replace("https://HOST", self.url)

    def script(self, text, **variables):
        """Runs it as a job's step is run. An installer takes its packages from uv's cache."""
        usual = self.environment
        given = {name: self.here(value) for name, value in variables.items()}
        self.environment = usual | _for_uv(usual["PATH"]) | {"UV_OFFLINE": "1"} | given
        try:
            return self.run("bash", "-eo", "pipefail", "-c", self.here(text), cwd=self.project)
        finally:
            self.environment = usual

    def steps(self, workflow, job, actions, only=lambda step: True, **expressions):
        """Runs a job's `run` steps. It has a token only if it asks for the permission."""
        job = workflow["jobs"][job]
        permitted = job.get("permissions", workflow.get("permissions")).get("id-token") == "write"
        for step in (each for each in job["steps"] if "run" in each and only(each)):
            variables = workflow.get("env", {}) | job.get("env", {}) | step.get("env", {})
            text = re.sub(r"\$\{\{.*?}}", "", step["run"])
            self.script(text, **variables | (actions if permitted else {}) | expressions)


def _for_uv(path):
    index = ("UV_", "PIP_", "SSL_", "HTTP", "NO_PROXY")
    uv = subprocess.check_output(["sh", "-c", "command -v uv; uv cache dir"], text=True).split("\n")
    return {name: value for name, value in os.environ.items() if name.upper().startswith(index)} | {
        "PATH": f"{path}:{Path(uv[0]).parent}",
        "UV_CACHE_DIR": uv[1],
        "UV_PYTHON": str(Path(sys.executable).resolve()),
        "UV_PYTHON_DOWNLOADS": "never",
    }


@pytest.fixture(scope="module", autouse=True)
def cached_packages(tmp_path_factory):
    """Installs once with the package index, so that the tests themselves need only loopback."""
    with package_index(), World().served() as url:
        runner = Runner(tmp_path_factory.mktemp("first"), url, "")
        runner.script("curl -fsSL https://HOST/install.sh | sh", UV_OFFLINE="0")


@pytest.fixture
def platform():
    with platform_on_loopback() as platform:
        platform.subject = "repo:acme/web:pull_request"
        yield platform


@pytest.fixture
def runner(empty, platform, tmp_path):
    with empty.served() as url:
        runner = Runner(tmp_path, url, platform.issuer)
        write(file := tmp_path / "workspace.yaml", runner.here(blocks(PAGE, "yaml")[0]))
        empty.apply(file)
        empty.put("cards", type="rules", account="acme", exposed=True, instructions=RULE)
        empty.put("auditor", account="acme", exposed=True, identity=SUBAGENT)
        runner.admin = Laptop(
            tmp_path / "admin", APISTASH_URL=f"{url}/o/acme", APISTASH_KEY=empty.operator_key
        )
        yield runner


def cloud_key(runner):
    made = runner.admin.run("bash", "-ec", block("sh", "web-cloud").strip() + " --json")
    return {"APISTASH_URL": f"{runner.url}/o/acme", "APISTASH_KEY": json.loads(made)["key"]}


def counts(session):
    return [text_of(session.turns[0]).count(text) for text in (ROLE, RULE)]


def test_a_job_with_only_its_token_gets_a_served_subagent_in_its_first_session(runner, platform):
    runner.steps(yaml.safe_load(block("yaml", "review:")), "review", platform.actions())
    runner.environment |= platform.actions() | {"APISTASH_URL": f"{runner.url}/o/acme"}
    asked = {"description": "Audit", "prompt": "Go.", "run_in_background": False}
    task = ("Agent", {"subagent_type": "auditor"} | asked)
    session = runner.session("claude-code", runner.project, task)
    assert counts(session) == [1, 1]
    [subagent] = [
        text for text in map(text_of, session.turns) if SUBAGENT in text and ROLE not in text
    ]
    assert subagent.count(RULE) == 1
    assert runner.git("status", "--porcelain", cwd=runner.project) == ""


def test_copilots_setup_steps(runner, platform):
    workflow = yaml.safe_load(block("yaml", "copilot-setup-steps:"))
    runner.steps(workflow, "copilot-setup-steps", platform.actions())
    assert counts(runner.session("copilot", runner.project)) == [1, 1]
    assert runner.git("status", "--porcelain", cwd=runner.project) == ""


def test_claude_code_on_the_web(runner, tmp_path):
    runner.admin.run("apistash", "connect", "claude-code", cwd=runner.project)
    runner.git("add", "-A", cwd=runner.project)
    runner.git("commit", "-m", "Connect", cwd=runner.project)
    runner.git("clone", runner.project, clone := tmp_path / "clone")
    runner.script(block("sh", "UV_TOOL_BIN_DIR").replace("/usr/local/bin", str(tmp_path / "bin")))
    runner.environment |= cloud_key(runner)
    runner.environment["PATH"] += f":{tmp_path / 'bin'}"
    assert counts(runner.session("claude-code", clone)) == [1, 1]


def test_codex_cloud(runner):
    runner.script(block("sh", "--client codex"), **cloud_key(runner))
    write(runner.project / "AGENTS.md", line := block("text", "role.md"))
    read = ("exec_command", {"cmd": f"cat {line.split()[1]}"})
    before, after = map(text_of, runner.session("codex", runner.project, read).turns)
    assert (line.strip() in before, ROLE in after, RULE in after) == (True, True, True)


def test_a_dev_containers_install_line_and_the_exchange_by_hand(runner, platform):
    container = json.loads(block("json", "postCreateCommand"))
    runner.script(container["postCreateCommand"].partition("&& ")[2])
    token = platform.id_token(f"{runner.url}/o/acme")
    answer = json.loads(runner.script(block("sh", "token-exchange"), APISTASH_ID_TOKEN=token))
    login = {"APISTASH_URL": runner.url, "APISTASH_KEY": answer["access_token"]}
    assert "web-ci" in runner.script("apistash whoami", **login)


def test_the_example_workflow_plans_on_a_pull_request_and_applies_only_from_main(
    empty, runner, platform
):
    runner.admin.run("bash", "-ec", runner.here(block("sh", "web-apply", "git.md")))
    workflow = yaml.safe_load((ROOT / "docs/examples/github-workflow.yml").read_text())
    agents = [{"name": "reviewer", "identity": "You review."}]
    write(runner.project / "apistash.yaml", {"account": "acme", "agents": agents})
    address = {"APISTASH_URL": f"{runner.url}/o/acme"}
    runner.steps(workflow, "plan", platform.actions(), **address)
    assert "reviewer" in Path(runner.environment["GITHUB_STEP_SUMMARY"]).read_text()

    hidden = [{"name": "reviewer", "identity": "You\N{RIGHT-TO-LEFT OVERRIDE} review."}]
    write(runner.project / "bad.yaml", {"account": "acme", "agents": hidden})
    with pytest.raises(AssertionError, match=r"agent reviewer: .*hidden-unicode"):
        runner.script("apistash lint bad.yaml --space team:web")

    def apply():
        platform.job_secret += "-next"
        runner.steps(workflow, "apply", platform.actions(), lambda s: "name" in s, **address)

    with pytest.raises(AssertionError, match="No Connection trusts"):
        apply()
    platform.subject = "repo:acme/web:environment:apistash"
    apply()
    assert empty.admin(
        "content/get", account="acme", space="team:web", type="agents", name="reviewer"
    )

    theirs = Theirs(runner.project.with_name("theirs"), {"agents/critic.md": "Criticize."})
    runner.admin.run("apistash", "push", theirs.address, "--space", "team:web")
    theirs.commit({"agents/critic.md": "Praise."})
    platform.subject = "repo:acme/web:ref:refs/heads/main"
    with suppress(AssertionError):  # the job fails, in a shell that reports a failing pipe
        runner.steps(workflow, "upstream", platform.actions(), lambda s: "name" in s, **address)
    assert "    +Praise." in Path(runner.environment["GITHUB_STEP_SUMMARY"]).read_text()


GH = """#!/bin/sh
if [ "$2" = create ]; then echo "$@" >> "$HOME/requests"; else cat "$HOME/requests" 2>/dev/null; fi
"""


def test_the_example_workflow_opens_one_pull_request_for_a_published_proposal(
    empty, runner, platform, tmp_path
):
    runner.admin.run("bash", "-ec", runner.here(block("sh", "web-apply", "git.md")))
    workflow = yaml.safe_load((ROOT / "docs/examples/github-workflow.yml").read_text())
    file = runner.project / "apistash.yaml"
    write(file, {"account": "acme", "space": "team:web", "rules": [{"file": "style.md"}]})
    (runner.project / "style.md").write_text("Use tabs.\n")
    runner.admin.run("apistash", "apply", file)
    runner.git("init", "--bare", origin := tmp_path / "origin")
    runner.script(
        f"git add -A; git -c user.name=A -c user.email=a@example.com commit -qm A\n"
        f"git remote add origin {origin}; git tag start; mkdir -p ~/.local/bin"
    )
    (gh := runner.home / ".local/bin/gh").write_text(GH)
    gh.chmod(0o755)

    def job(only=lambda step: "name" in step):
        platform.job_secret += "-next"
        runner.script("git reset -q --hard start")
        runner.steps(
            workflow, "pull", platform.actions(), only, APISTASH_URL=f"{runner.url}/o/acme"
        )
        return runner.script("cat ~/requests 2>/dev/null || true").count("--head apistash/pull")

    assert job(lambda _: True) == 0
    change = {"type": "rules", "space": "team:web", "name": "style", "account": "acme"}
    id = empty.admin("proposals/create", definition={"instructions": "Use spaces."}, **change)
    for verb in ("approve", "publish"):
        empty.admin(f"proposals/{verb}", account="acme", proposal=id["proposal"]["id"])
    assert [job(), job()] == [1, 1]
    assert runner.script(f"git -C {origin} show apistash/pull:style.md").strip() == "Use spaces."
