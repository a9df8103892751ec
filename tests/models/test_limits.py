"""What is within the limits stores and loads, and what is past one is refused whole."""

import base64
import random

import pytest

from apistash.operations import ops
from tests.support.world import refused

KIB = 1024


def noise(size, seed):
    """Text that does not compress much."""
    return base64.b85encode(random.Random(seed).randbytes(size)).decode()[:size]


@pytest.mark.parametrize("conditional", [False, True])
@pytest.mark.thorough
def test_an_agent_at_every_limit_stores_and_loads(world, conditional):
    components = [
        {"key": f"k{n:03}", "name": "n", "category_key": "c", "category_name": "C"}
        | {"instructions": noise(384 * KIB, n) if n < 4 else "x"}
        | ({"load_when": "w"} if conditional else {})
        for n in range(256)
    ]
    components[0] |= {"name": "界" * 200, "description": "界" * 2048}
    agent = {"description": "界" * 4096, "identity": "界" * (128 * KIB), "components": components}
    texts = [agent["description"], agent["identity"], *(t for c in components for t in c.values())]
    components[-1]["instructions"] += noise(2048 * KIB - len("".join(texts).encode()), 9)
    who = world.author("organization")
    world.tool(who, "create_agent", name="x" * 128, **agent)

    role = world.bootstrap(who, "x" * 128)["agent"]
    loaded = role["behavior"]["always_on"]
    if conditional:
        keys = ["k000", "k001", "k002", "k003", "k255"]
        loaded = world.tool(who, "agent_context", agent="x" * 128, component_keys=keys)[
            "components"
        ]
    assert role["behavior"]["identity"] == agent["identity"]
    assert [c["instructions"] for c in (*loaded[:4], loaded[-1])] == [
        c["instructions"] for c in (*components[:4], components[-1])
    ]

    components[-1]["instructions"] += "x"
    with refused("limit_exceeded") as error:
        world.tool(who, "update_agent", name="x" * 128, expected_version=1, **agent)
    assert "2 MiB" in error["message"]


@pytest.mark.parametrize(
    ("fields", "limit"),
    [
        ({"description": "x" * 4097}, "4,096 characters"),
        ({"identity": "é" * (192 * KIB + 1)}, "384 KiB"),
        ({"components": [{"key": "a", "instructions": "x" * (384 * KIB + 1)}]}, "384 KiB"),
        ({"components": [{"key": "a", "instructions": "", "name": "x" * 201}]}, "200 characters"),
        ({"components": [{"key": "a", "instructions": "", "load_when": "x" * 2049}]}, "2,048"),
        ({"components": [{"key": f"k{n}", "instructions": ""} for n in range(257)]}, "256"),
    ],
)
def test_past_a_limit_nothing_is_written_and_the_limit_is_named(world, fields, limit):
    before = world.items()
    with refused("limit_exceeded") as error:
        world.put("a", **fields)
    assert limit in error["message"]
    assert world.items() == before


def test_a_reply_past_lambdas_limit_says_what_to_do(world):
    components = [{"key": f"k{n}", "instructions": '"' * (384 * KIB)} for n in range(4)]
    item = {"account": "example", "type": "agents", "name": "quotes"}
    world.api().admin(
        ops.content.put(definition={"identity": "", "components": components}, **item)
    )
    with refused("limit_exceeded") as error:
        world.bootstrap("assigned", "quotes")
    assert "conditional" in error["message"]
    assert world.bootstrap("assigned", "quotes", door="rest")["agent"]["version"] == 1


def test_text_comes_back_exactly_as_stored(world):
    text = " \t\r\n\0\x1b\u2028\ufeff e\u0301 😀 {{a}} ${b} \\n \"' \n\n"
    world.put("a", identity=text, description=text)
    role = world.bootstrap("assigned", "a")["agent"]
    assert role["behavior"]["identity"] == role["description"] == text


@pytest.mark.thorough
@pytest.mark.parametrize("character", ['"', "\n", "\x1b", "界"])
def test_a_catalog_that_fills_the_plan_still_fits_a_reply(world, character):
    with refused("capacity_exceeded"):
        for n in range(300):
            world.put(f"a{n}", description=character * 4096)
    assert len(world.catalog("assigned")) > 80
