"""One person's machine: a throwaway home, the installed command, and the real clients."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.support.peers import NODE_MODULES, QUIET, run_peer
from tests.support.stand_in import model

CLIENTS = ["claude-code", "codex", "gemini", "copilot"]

# Codex's sandbox leaves a .git in each folder that it may write to. One in /tmp would put every
# test's files inside a repository.
_CODEX = """\
sandbox_workspace_write.exclude_slash_tmp = true
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = {plugins = false, apps = false}
"""
_GEMINI = {
    "privacy": {"usageStatisticsEnabled": False},
    "general": {"enableAutoUpdate": False},
    "security": {"auth": {"selectedType": "gemini-api-key"}},
}


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def merge(path, more):
    text = path.read_text() if path.exists() else "{}"
    lines = [line for line in text.splitlines() if not line.startswith("//")]
    write(path, json.loads("\n".join(lines)) | more)


class Laptop:
    def __init__(self, home, **environment):
        self.home, self.within = home, []
        home.mkdir(parents=True, exist_ok=True)
        path = [NODE_MODULES / ".bin", Path(sys.executable).parent, os.environ["PATH"]]
        self.environment = {"PATH": os.pathsep.join(map(str, path))} | environment

    def manage(self, tree):
        """From now on, its programs see the files of `tree`/etc in /etc. Nothing else does."""
        mount = f'mount -t overlay overlay -o lowerdir={tree}/etc:/etc /etc && exec "$@"'
        self.within = ["unshare", "--map-root-user", "--mount", "sh", "-c", mount, "sh"]

    def run(self, *command, cwd=None, stdin="", code=0):
        ran = subprocess.run(
            list(map(str, [*self.within, *command])),
            env={"HOME": str(self.home)} | self.environment,
            cwd=cwd or self.home,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=180,
        )
        self.said = ran.stdout + ran.stderr
        assert code in (None, ran.returncode), ran.stdout + ran.stderr
        return ran.stdout

    def git(self, *arguments, cwd=None):
        author = ["-c", "user.name=A", "-c", "user.email=a@example.com"]
        return self.run("git", *author, *arguments, cwd=cwd)

    def session(self, client, project, *script, prompt="hello", options=(), root=None):
        """Runs one task. Returns the scripted model, with what the client printed as `said`.

        `root` is the folder that the person has trusted, if the session starts below it.
        """
        with model(*script) as stand_in:
            self._trust(client, root or project, stand_in.url)
            ran = run_peer(
                client.removesuffix("-code"),
                *({"codex": "exec", "opencode": "run"}.get(client, "-p"), prompt, *options),
                within=self.within,
                home=self.home,
                cwd=project,
                **stand_in.environment | self.environment,
            )
        stand_in.said = ran.stdout + ran.stderr
        assert ran.returncode == 0, stand_in.said
        assert stand_in.turns, stand_in.said
        return stand_in

    def evaluate(self, client, stand_in, *given, **how):
        """Runs `apistash eval` in a client, on this scripted model. Returns its JSON, if any."""
        self._trust(client, self.home, stand_in.url)
        variables = (f"{name}={value}" for name, value in (QUIET | stand_in.environment).items())
        command = ("apistash", "eval", *given, "--client", client, "--json")
        return json.loads(self.run("env", *variables, *command, **how) or "null")

    def _trust(self, client, project, model_url):
        """Saves what each client saves once its user has trusted the project."""
        if client == "claude-code":
            trusted = {"hasTrustDialogAccepted": True, "enabledMcpjsonServers": ["apistash"]}
            merge(self.home / ".claude.json", {"projects": {str(project): trusted}})
        elif client == "gemini":
            merge(self.home / ".gemini/trustedFolders.json", {str(project): "TRUST_FOLDER"})
            merge(self.home / ".gemini/settings.json", _GEMINI)
        elif client == "copilot":
            merge(self.home / ".copilot/config.json", {"trustedFolders": [str(project)]})
        elif client == "opencode":
            provider = {"npm": "@ai-sdk/openai-compatible", "models": {"scripted": {}}}
            provider["options"] = {"baseURL": f"{model_url}/v1", "apiKey": "dummy"}
            own = {"provider": {"scripted": provider}, "model": "scripted/scripted"}
            merge(self.home / ".config/opencode/config.json", own)
        else:
            self._trust_in_codex(project, model_url)

    def _trust_in_codex(self, project, model_url):
        file, mark = self.home / ".codex/config.toml", "# The test's.\n"
        old = file.read_text().replace(_CODEX, "") if file.exists() else ""
        config = _CODEX + "".join(old.split(mark)[::2])
        config += f'{mark}[model_providers.scripted]\nname = "scripted"\n'
        config += f'base_url = "{model_url}/v1"\n[projects."{project}"]\ntrust_level = "trusted"\n'
        write(file, config + mark)
        for hook in self._ask_codex("hooks/list", {"cwds": [str(project)]})["data"][0]["hooks"]:
            config += f'[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n'
        write(file, config + mark)

    def _ask_codex(self, method, params):
        hello = ("initialize", {"clientInfo": {"name": "test", "version": "1"}})
        with subprocess.Popen(
            [NODE_MODULES / ".bin" / "codex", "app-server"],
            env={"HOME": str(self.home)} | QUIET | self.environment,
            cwd=self.home,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            text=True,
        ) as codex:
            for id, (name, given) in enumerate([hello, (method, params)]):
                request = {"id": id, "method": name, "params": given}
                print(json.dumps(request), file=codex.stdin, flush=True)
                while (answer := json.loads(codex.stdout.readline())).get("id") != id:
                    pass
        return answer["result"]
