"""An evaluation of a proposal is attached to its revision, and drawn on its page."""

import json

import pytest

from apistash.services.review.evaluations import MAX_BYTES, MOST_OF_A_PERSON
from tests.support import skills
from tests.support.doors import Refused
from tests.support.evaluating import JAVASCRIPT, PYTHON, RULE, cases_file, obedient, report
from tests.support.reviewing import TEAM, propose, reviewed
from tests.support.visitor import Visitor
from tests.support.world import EVERYTHING
from tests.trust.operations import encoded

TOKEN = "ghp_" + "Zq9Lm3Xv7Tb5" * 3
SIGNED = "eyJhbGciOiJub25lIn0.eyJzdWIiOiJub2JvZHkifQ.c2lnbmF0dXJl"


@pytest.fixture
def world():
    return reviewed()


def attach(world, id, who="bob", *scores, **fields):
    return world.admin(
        "proposals/attach_evaluation", who, proposal=id, report=report(*scores, **fields)
    )


def attached(world, id, who="bob"):
    return world.admin("proposals/get", who, proposal=id)["evaluations"]


@pytest.mark.thorough
def test_the_command_attaches_its_result_and_the_page_draws_it(world, cli, evaluate, tmp_path):
    id, bob = propose(world, identity=RULE), {"APISTASH_KEY": world.key("bob")}
    assert f"apistash eval {id}" in Visitor(world, "bob").read(f"proposal?id={id}")
    ran = evaluate(id, "--cases", cases_file(tmp_path, 10), "--json", **bob)
    [kept] = attached(world, id, "ann")
    assert (kept["author"], kept["on_revision"], kept["model"]) == (
        "bob@example.com",
        1,
        "scripted",
    )
    assert kept["summary"].items() <= ran.json.items()
    assert (ran.json["attached"], f"/proposal?id={id}" in ran.err) == (True, True)
    page = Visitor(world, "bob").read(f"proposal?id={id}")
    said = ("Better Proposed, beside version 1", "+100 points", "their own report", "2 other cases")
    assert [each for each in said if each not in page] == []
    assert page.index(PYTHON) < page.index("Failed contains: function") < page.index(JAVASCRIPT)
    assert "better: +100 points" in cli("proposals", "show", id).out
    assert world.admin("audit/list")["items"][0]["action"] == "agent.evaluate"


@pytest.mark.thorough
def test_an_outsider_evaluates_their_proposal_for_a_library_skill(world, cli, evaluate, tmp_path):
    place = {"type": "skills", "space": TEAM, "name": "a"}
    world.admin("review/set", spaces=[])
    skills.put_skill(world, "a", {"more.txt": b"More."}, space=TEAM)
    world.admin("content/set", library=True, **place)
    world.admin("members/put", user="di@example.com", teams=["marketing"])
    world.connect("di", user="di@example.com", member_rights=True, capabilities=EVERYTHING)
    files = {"SKILL.md": skills.main_file("a", RULE)}
    text = {"definition": skills.definition("a", files), "files": encoded(files)}
    id = world.admin("proposals/create", "di", **place, **text)["proposal"]["id"]
    ran = evaluate(id, "--cases", cases_file(tmp_path), "--json", APISTASH_KEY=world.key("di"))
    assert (ran.json["verdict"], ran.json["attached"]) == ("better", True)


def test_no_key_is_in_what_is_attached_or_printed(world, cli, evaluate, model, tmp_path):
    id, key = propose(world, identity=RULE), world.key("bob")
    secrets = (key, TOKEN, SIGNED, "plain-words-key", "another-plain-value", "me:hunter2")
    told = f"{' '.join(secrets[:-1])} https://{secrets[-1]}@host apistash:example harmless-value"
    model.says = lambda request: f"{obedient(request)} {told} {'x' * 940} {TOKEN}"
    variables = {"APISTASH_KEY": key, "APISTASH_MODEL_KEY": secrets[3], "DB_PASSWORD": secrets[4]}
    cases = cases_file(tmp_path, 1, prompt=f"Use {TOKEN}.")
    ran = evaluate(id, "--cases", cases, "--json", **variables, EDITOR="harmless-value")
    everything = ran.out + ran.err + json.dumps(attached(world, id))
    assert [each for each in secrets if each[:10] in everything] == []
    assert "harmless-value" in attached(world, id)[0]["changed"][0]["after"]["answer"]
    with pytest.raises(Refused, match="holds a GitHub token"):
        attach(world, id, answer=TOKEN)


@pytest.mark.thorough
def test_a_proposal_that_is_revised_meanwhile_gets_no_result(world, cli, evaluate, model, tmp_path):
    id = propose(world, identity=RULE)
    model.says = lambda it: (len(model.asked) == 2 and propose(world) and "") or obedient(it)
    ran = evaluate(id, "--cases", cases_file(tmp_path, 1), "--json")
    assert (ran.json["difference"], ran.json["attached"]) == (1, False)
    assert "not attached. It has been revised" in ran.err
    assert attached(world, id) == []


@pytest.mark.thorough
def test_a_result_that_cannot_be_sent_is_shown_and_then_sent_with_no_more_runs(
    world, empty, cli, relay, evaluate, model, tmp_path
):
    def says(request):
        relay.stack = empty.stack  # which knows no key of the world's
        return obedient(request)

    model.says, given = says, (id := propose(world, identity=RULE), "--cases", cases_file(tmp_path))
    ran = evaluate(*given, code=1)
    assert ("better" in ran.out, "The same command attaches it" in ran.err) == (True, True)
    relay.stack = world.stack
    evaluate(*given)
    assert (len(attached(world, id)), len(model.asked)) == (1, 12)


@pytest.mark.thorough
def test_a_result_stays_with_its_revision_and_is_kept_once(world):
    id = propose(world)
    assert [attach(world, id, "bob", *[(1, 0)] * 6)["changed"] for _ in range(2)] == [True, False]
    revised = propose(world, identity="Newer.")
    [kept] = attached(world, revised)
    assert (kept["on_revision"], kept["summary"]["verdict"]) == (1, "worse")
    page = Visitor(world, "bob").read(f"proposal?id={revised}")
    assert "Nobody has evaluated this revision" in page
    assert "Worse -100 points on a client, by bob@example.com, for revision 1" in page


@pytest.mark.thorough
def test_only_its_authors_and_reviewers_attach_or_read_one(world):
    id = propose(world)
    attach(world, id, "ann")
    with pytest.raises(Refused, match="proposal"):
        attach(world, id, "cy")
    world.admin("proposals/approve", "bob", proposal=id)
    world.admin("proposals/try", "bob", proposal=id, team="engineering")
    assert (len(attached(world, id)), attached(world, id, "cy")) == (1, [])
    with pytest.raises(Refused, match="Only its reviewers"):
        attach(world, id, "cy")


@pytest.mark.thorough
def test_more_results_hide_no_verdict_and_take_bounded_room(world):
    id = propose(world)
    attach(world, id, "bob", *[(1, 0)] * 6)
    for number in range(MOST_OF_A_PERSON):
        attach(world, id, "ann", *[(0, 1)] * 8, answer=f"{number}" * 1200)
    with pytest.raises(Refused, match="the limit"):
        attach(world, id, "ann")
    kept = attached(world, id)
    assert [each["summary"]["verdict"] for each in kept] == ["worse"] + ["better"] * 10
    assert (len(kept[0]["changed"]), len(kept[-1]["changed"])) == (0, 8)
    assert len(json.dumps(kept, separators=(",", ":"))) < MAX_BYTES + 100
    attach(world, revised := propose(world, identity="Newer."), "ann")
    assert [each["author"][:3] for each in attached(world, revised)] == ["bob"] + ["ann"] * 10


@pytest.mark.thorough
def test_an_author_is_not_shown_what_the_model_said_on_a_reviewers_machine(world):
    id = propose(world, "cy")
    for who, answer in (("bob", "From his disk."), ("cy", "From her own.")):
        attach(world, id, who, cases=[_case(answer)])
    for who, his in (("ann", True), ("cy", False)):
        page = Visitor(world, who).read(f"proposal?id={id}")
        for shown in (page, str(attached(world, id, who))):
            assert ("From his disk." in shown, "From her own." in shown) == (his, True)
            assert shown.count("contains: tabs") == 2
        assert ("Answers are shown to reviewers" in page) is not his


def _case(answer):
    side = {"runs": 1, "answer": answer}
    return {
        "before": side | {"passed": 1},
        "after": side | {"passed": 0, "failed": ["contains: tabs"]},
    }


@pytest.mark.thorough
def test_long_lists_of_what_was_left_out_leave_room_for_a_reviewers_result(world):
    id = propose(world, "cy")
    for number in range(MOST_OF_A_PERSON):
        attach(world, id, "cy", model=str(number), left_out=["語" * 200] * 20)
    attach(world, id, "bob", (1, 0), left_out=["His own."])
    first, *_, last = attached(world, id)
    assert "no longer kept" in first["left_out"][0]
    assert (len(last["changed"]), last["left_out"]) == (1, ["His own."])


@pytest.mark.thorough
def test_a_reports_texts_stay_text_on_the_page(world):
    id, markup = propose(world), "<img src=x>"
    attach(world, id, answer=markup, runner=markup, model=markup, source=markup, left_out=[markup])
    page = Visitor(world, "bob").get(f"proposal?id={id}").text
    assert (page.count("&lt;img src=x&gt;"), markup in page) == (9, False)


@pytest.mark.thorough
def test_a_backup_holds_it(world, empty, cli, relay, tmp_path):
    attach(world, id := propose(world))
    cli("backup", tmp_path / "backup")
    relay.stack = empty.stack
    cli("restore", tmp_path / "backup", APISTASH_KEY=empty.operator_key)
    empty.keys.update(world.keys)
    assert attached(empty, id) == attached(world, id) != []
