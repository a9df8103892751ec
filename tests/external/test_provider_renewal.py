"""Renewal asks a real provider again, which rotates its refresh tokens."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import httpx
import time_machine

from tests.external.test_sign_in import SECRET, started
from tests.support.laptop import Laptop
from tests.support.peers import NODE_MODULES
from tests.support.signing_in import Browser, Client, error_of


def test_a_person_who_is_disabled_at_a_real_provider_is_out_within_a_day(world, tmp_path):
    browser, script = Browser(world), Path(__file__).with_name("provider.mjs")
    command = (NODE_MODULES / ".bin/node", script, f"{browser.issuer}/callback", SECRET)
    with (
        started(Laptop(tmp_path / "home"), *command) as node,
        httpx.Client(trust_env=False) as http,
    ):
        issuer = node.find(r"issuer (http\S+)")
        settings = {"issuer": issuer, "client_id": "apistash", "domains": ["acme.example"]}
        world.admin("sign_in/put", sign_in=settings | {"groups": {"eng-web": "engineering"}})
        world.admin("sign_in/set_secret", value=SECRET)
        form = http.get(browser.http.get("/o/example/login").headers["location"]).next_request.url
        back = http.send(http.post(form, data={"name": "ann"}).next_request).headers["location"]
        browser.http.get(back)
        laptop = Client(browser, "apistash").sign_in()

        with time_machine.travel(datetime.now(UTC)) as clock:
            for _ in range(2):
                world.admin("members/update", user="ann@acme.example", leave=["engineering"])
                clock.shift(timedelta(days=2))
                assert laptop.refresh().status_code == 200
                assert world.admin("members/get", user="ann@acme.example")["teams"] == [
                    "engineering"
                ]
            http.post(f"{issuer}/disable", content="ann")
            clock.shift(timedelta(hours=13))
            assert (error_of(laptop.refresh()), laptop.works()) == ("invalid_grant", False)
