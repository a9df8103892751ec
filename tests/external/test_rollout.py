"""A machine that IT prepared, from a developer's first session to their role in every client."""

import os
import re
import subprocess

import httpx

from tests.external.test_installer import Machine, line
from tests.support.laptop import Laptop, write
from tests.support.loopback import package_index
from tests.support.peers import NODE_MODULES
from tests.support.places import COMMITTED, MARKS, PUSHED, write_all
from tests.support.signing_in import Browser
from tests.support.stand_in import text_of

VERBOSE = ["--verbose", "--output-format", "stream-json"]


def sign_in(world, laptop, program, url):
    browser = Browser(world)
    browser.http = httpx.Client(base_url=url, trust_env=False)
    browser.http.post(world.admin("members/invite", user="dev@example.com")["path"])
    with subprocess.Popen(
        [*laptop.within, program, "login", f"{url}/o/example", "--no-browser"],
        env={"HOME": str(laptop.home)} | laptop.environment,
        cwd=laptop.home,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    ) as login:
        address = next(found[0] for said in login.stdout if (found := re.search(r"http\S+", said)))
        browser.http.get(browser.press(browser.http.get(address), do="allow").headers["location"])
        return login.stdout.read()


def test_a_developer_signs_in_and_every_client_has_the_role_where_no_file_says_so(
    world, cli, tmp_path
):
    write_all(tmp_path / "content", PUSHED)
    cli("push", tmp_path / "content")
    machine = Machine(tmp_path)
    # The installer's folder is not on this PATH, as in an editor that the desktop started.
    laptop = Laptop(machine.home, PATH=f"{NODE_MODULES / '.bin'}:{os.defpath}")
    write((below := tmp_path / "shop/src") / "app.py", "")
    laptop.git("init", below.parent)

    def start(client, **more):
        session = laptop.session(client, below, root=below.parent, **more)
        return text_of(session.turns[0]), session.said

    with world.served() as url:
        cli(
            "connect",
            "--system",
            f"{url}/o/example",
            "--role",
            "engineer",
            "--root",
            tmp_path / "it",
        )
        laptop.manage(tmp_path / "it")
        pasted = line("sh", f"{url}/o/example")[-1]
        assert f"Run: {pasted}" in start("claude-code", options=VERBOSE)[1]

        with package_index(), world.served() as beside_the_index:
            machine.run(*line("sh", f"{beside_the_index}/o/example"))
        request, said = start("claude-code", options=VERBOSE)
        assert (MARKS["role"] in request, f"apistash login {url}/o/example" in said) == (
            False,
            True,
        )

        assert "Every folder is connected" in sign_in(world, laptop, machine.command, url)
        for client in COMMITTED:
            request, _ = start(client)
            assert [request.count(MARKS[part]) for part in ("role", "Rule")] == [1, 1], client
        assert "Nothing is wrong" in laptop.run(machine.command, "doctor", cwd=below)
    assert laptop.git("status", "--short", cwd=below.parent) == "?? src/\n"
