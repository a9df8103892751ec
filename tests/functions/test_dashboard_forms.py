"""What holds for every form: it says what breaks, and acts once on the thing that was opened."""

import re
from datetime import timedelta

import pytest
import time_machine

from apistash.models.records.core import now
from apistash_dashboard import routes
from tests.support.every_form import FORMS, VALUE, furnished
from tests.support.visitor import HOME, Visitor, form_in, words
from tests.support.world import refused

QUICK = ("rotate",)


def cases(keep=lambda _: True):
    return [
        pytest.param(case, id=name, marks=() if name in QUICK else pytest.mark.thorough)
        for name, case in FORMS.items()
        if keep(case)
    ]


@pytest.fixture
def world():
    return furnished()


def key_in(response):
    return re.search(r"aps_[\w-]{43}", response.text)[0]


def test_the_list_of_forms_has_every_action():
    def action(path, do):
        name = path.partition("?")[0].removeprefix(f"{HOME}/")
        pages = routes.OF_THE_DEPLOYMENT if name.startswith("/") else routes.OF_AN_ACCOUNT
        return pages[name.removeprefix("/dashboard/")].actions[do]

    pages = [*routes.OF_AN_ACCOUNT.values(), *routes.OF_THE_DEPLOYMENT.values()]
    every = {run for page in pages for do, run in page.actions.items() if do != "sign_out"}
    assert {action(case.path, case.do) for case in FORMS.values()} == every


@pytest.mark.thorough
@pytest.mark.parametrize("case", cases())
def test_a_form_sent_twice_at_once_and_again_later_acts_once(world, case):
    visitor, before = Visitor(world, case.key or world.operator_key), case.entries(world)
    form = visitor.open(case.path, case.do, **case.held).but(case.typed)
    if case.warns:
        asked = visitor.send(form)
        assert case.warns in words(asked)
        assert (case.entries(world), VALUE in asked.text) == (before, False)
        form = form_in(asked, case.do).but({"secret": VALUE} if case.do == "set" else {})
    answers = []
    with world.wire.before("TransactWriteItems", lambda: answers.append(visitor.send(form))):
        answers.append(visitor.send(form))
    answers.append(visitor.send(form))
    assert case.entries(world) == [case.action, *before]
    assert {(answer.status_code, answer.url) for answer in answers} == {(200, answers[0].url)}
    with time_machine.travel(now() + timedelta(minutes=1)):
        assert re.search("sent this form already|The key of", words(visitor.send(form)))


@pytest.mark.parametrize("case", cases(lambda case: case.overtake))
def test_a_form_leaves_alone_another_thing_of_the_same_name(world, case):
    visitor = Visitor(world, world.operator_key)
    form = visitor.open(case.path, case.do, **case.held).but(case.typed)
    case.overtake(world)
    before, answer = case.entries(world), visitor.send(form)
    assert answer.status_code in (404, 409), words(answer)
    assert case.entries(world) == before


@pytest.mark.thorough
def test_a_repeated_rotation_shows_one_key_and_spares_the_one_in_use(world, logs):
    admin = Visitor(world)
    form = admin.open("connection?name=pipeline", "rotate")
    first, second = admin.send(form), admin.send(form)
    key = key_in(first)
    assert key == key_in(second) == key_in(admin.http.get(first.url))
    assert world.bootstrap(key) == world.bootstrap("pipeline")
    assert key not in str(world.items()) + logs() + str(first.url)
    assert "The key before it works until" in admin.read("connection?name=pipeline")
    again = admin.send(admin.open("connection?name=pipeline", "rotate"))
    assert "key from before the last rotation stops working now" in words(again)


@pytest.mark.thorough
def test_a_key_is_shown_only_to_its_sign_in_and_not_for_long(world):
    admin = Visitor(world)
    shown = admin.send(admin.open("connections/new"), name="desk")
    assert key_in(shown)
    assert Visitor(world).http.get(shown.url).status_code == 404
    with time_machine.travel(now() + timedelta(minutes=16)):
        assert admin.http.get(shown.url).status_code == 404
    cookies = dict(admin.http.cookies)
    admin.post("/dashboard", "sign_out")
    admin.http.cookies = cookies
    assert admin.http.get(shown.url).status_code == 404


@pytest.mark.thorough
def test_an_admin_who_ends_their_own_key_twice_still_gets_the_new_one(world):
    admin = Visitor(world)
    asked = admin.send(admin.open("connection?name=administrator", "rotate"), overlap="0")
    assert "You are using this Connection" in words(asked)
    [key] = {key_in(admin.confirm(asked, "rotate")) for _ in range(2)}
    assert world.admin("whoami", key, account=None)["connection"] == "administrator"
    with refused("unauthenticated"):
        world.bootstrap("administrator")


@pytest.mark.thorough
def test_a_form_that_is_changed_and_sent_again_is_a_new_request(world):
    admin = Visitor(world)
    form = admin.open("teams", "create")
    for name in ("a", "b"):
        admin.send(form, name=name)
    assert [entry["target"] for entry in world.audit()[:2]] == ["b", "a"]


@pytest.mark.thorough
def test_consent_is_to_what_was_shown(world):
    admin = Visitor(world)
    asked = admin.send(admin.open("teams", "delete", name="marketing"))
    world.put("newcomer", "team:marketing")
    again = admin.confirm(asked, "delete")
    assert "has changed since you were asked" in words(again)
    assert "launch-reviewer newcomer" in words(again)
    assert words(admin.confirm(again, "delete")).startswith("Deleted.")
