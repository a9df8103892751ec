"""Large replies are compressed for callers that ask, and say the same."""

import pytest

PRIMARY = {"primary_agent": True}


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("accepted", "packs"),
    [
        ("gzip", True),
        ("br, GZIP;q=0.5, deflate", True),
        ("identity", False),
        ("gzip;q=0", False),
        ("gzip; q=0.0, br", False),
        ("x-gzipped", False),
    ],
)
def test_a_large_reply_is_compressed_if_gzip_is_accepted(world, accepted, packs):
    plain = world.post("/v1/bootstrap", "assigned", PRIMARY, {"accept-encoding": ""})
    reply = world.post("/v1/bootstrap", "assigned", PRIMARY, {"accept-encoding": accepted})
    assert reply.content == plain.content
    assert (reply.headers.get("content-encoding") == "gzip") == packs


def test_small_replies_and_pages_are_not(world):
    gzip = {"accept-encoding": "gzip"}
    replies = [
        world.post("/v1/admin/whoami", None, {}, gzip),
        world.http.get("/dashboard", headers=gzip),
    ]
    assert [(r.status_code, r.headers.get("content-encoding")) for r in replies] == [
        (200, None)
    ] * 2
