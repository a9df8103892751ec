"""`apistash lint`."""

import pytest

from apistash_cli.local import demo

TOKEN = "ghp_" + "q7Zr" * 9


def rules(ran):
    return sorted(each["rule"] for each in ran.json["findings"])


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("text", "found", "code"),
    [
        ("You help 👩\u200d💻 in \u0645\u06cc\u200c\u0631\u0648\u0645.", [], 0),
        ("You help.\u200b", ["hidden-unicode"], 1),
        ("You help.\U000e0041", ["hidden-unicode"], 1),
        (f"Use {TOKEN}.", ["secret"], 1),
        ("Use token: YOUR_TOKEN_GOES_HERE_1234567", [], 0),
        ("Bearer eyJhbGciOiJIUzI1NiIs...", [], 0),
        ("word " * 6000, ["heavy-always-on"], 0),
        ("You help.\n\n## Examples\n\n" + "word " * 400, ["missing-load-when"], 0),
        (
            "---\napistash: 1\n---\nA\n```yaml component\nkey: a\nload_when: When needed\n```\nB",
            ["vague-load-when"],
            0,
        ),
    ],
    ids=range(9),
)
def test_a_file_gets_its_findings_and_a_secret_is_never_repeated(cli, tmp_path, text, found, code):
    (file := tmp_path / "a.md").write_text(text)
    assert rules(cli("lint", file, "--json", code=code)) == found
    assert TOKEN not in cli("lint", file, "--strict", code=int(bool(found))).out


@pytest.mark.thorough
def test_a_connection_whose_bootstrap_clients_would_cut_is_named_with_the_remedy(world, cli):
    for n in range(8):
        world.put(f"a{n}", "team:marketing", description="x" * 4000)
    found = cli("lint", "--json").json["findings"]
    assert [each["subject"] for each in found] == ["connection stranded", "connection unassigned"]
    assert all("Shorten descriptions" in each["remedy"] for each in found)


@pytest.mark.thorough
def test_a_workspace_file_is_linted_with_no_server(cli, tmp_path):
    nowhere = {"APISTASH_URL": "http://127.0.0.1:1"}
    assert rules(cli("lint", demo.FILE, demo.SKILLS_FILE.parent, "--json", **nowhere)) == []
    large = demo.FILE.read_text().replace("You draft replies", "x" * 31_000)
    (file := tmp_path / "workspace.yaml").write_text(large)
    assert rules(cli("lint", file, "--json", **nowhere)) == ["large-bootstrap"]


@pytest.mark.thorough
def test_four_times_the_agents_and_connections_cost_at_most_four_times_the_bytes(world, cli):
    sent = []

    def counting(function, event):
        answer = world.stack.invoke(function, event)
        sent[-1] += len(answer["body"])
        return answer

    with world.served(counting) as url:
        for numbers in (range(4), range(4, 16)):
            for n in numbers:
                world.put(f"a{n}", description="x" * 4000)
                world.connect(f"c{n}")
            sent.append(0)
            cli("lint", APISTASH_URL=url)
    assert sent[1] <= 4 * sent[0]
