"""Random histories, on which the real handlers must agree with the model at every step.

MODEL_STEPS sets how many steps to run. Histories are seeded, so a failure comes back at the same
step. The store lags for every read not marked consistent.
"""

import logging
import os
import random
from contextlib import redirect_stdout
from itertools import product
from pathlib import Path

import pytest
import time_machine

from apistash.services.api.table import OPERATIONS
from tests.trust.agent_steps import AgentSteps
from tests.trust.history import START, tally
from tests.trust.library_steps import LibrarySteps
from tests.trust.model import Space
from tests.trust.people_steps import PeopleSteps
from tests.trust.rights import RIGHTS
from tests.trust.suggestion_steps import SuggestionSteps

STEPS = int(os.environ.get("MODEL_STEPS", "2000"))
LENGTH = 250
MORE_STEPS = 6000  # at most, to meet the rare outcomes
# A run that never met one of these would show nothing about it.
MET = {
    *("written", "permission_denied", "capacity_exceeded", "assigned", "loaded"),
    *("key: works", "key: in overlap", "key: overlap over", "key: rotated", "key: expired"),
    *("admin: done by a key", "admin: permission_denied", "admin: unauthenticated"),
    "admin: capacity_exceeded",
    *("rules", "rules of one role", "rule loaded", "skill read", "held"),
    *("approve a proposed version", "reject a proposed version", "approve the active version"),
    *("token: works", "token: hour over", "token: revoked", "token: member left", "refreshed"),
    *(
        f"{what}: suspended by {by}"
        for what in ("key", "token")
        for by in ("an admin", "the provider")
    ),
    *("resumed", "refresh refused", "followed a team", "assigned by sign_in"),
    *("maintainer: done", "maintainer: only an admin", "owner: done", "admin: needs_browser"),
    *(f"rights: {role}" for role in ("connection", "member", "admin")),
    *("suggested: a change", "suggested: new", "suggested: under a hidden name"),
    "the organization's: done",
    *("a member's lists", "undeleted", "purged"),
    *("asked: optional", "asked: library", "an own list"),
    *("found in the library", "fetched", "fetch refused"),
}


class Company(PeopleSteps, SuggestionSteps, AgentSteps, LibrarySteps):
    WEIGHTS = {
        "change_access": 4,
        "change_content": 4,
        "undelete": 1.5,
        "rotate_or_wait": 2,
        "govern": 1,
        "review": 2,
        "suggest": 2.5,
        "write": 10,
        "save_for_approval": 1.5,
        "create_past_the_plan": 0.5,
        "approve_without_the_right": 1,
        "load_rules": 2,
        "use_skills": 2,
        "start_a_task": 3,
        "load": 4,
        "browse": 2,
        "sign_in": 2,
        "change_sign_in_settings": 0.5,
        "suspend": 1,
        "try_rights": 2,
        "look_around": 1,
        "share": 3,
        "change_own_list": 0.7,
        "ask": 1.5,
        "search": 2,
    }

    def live(self, dice):
        self.found(dice)
        for step in dice.choices(list(self.WEIGHTS), self.WEIGHTS.values(), k=LENGTH):
            getattr(self, step)(dice)
            tally["steps"] += 1


@pytest.fixture
def only_errors_logged():
    logging.disable(logging.WARNING)
    yield
    logging.disable(logging.NOTSET)


@pytest.mark.thorough
def test_the_server_agrees_with_the_model(only_errors_logged):
    with Path(os.devnull).open("w") as metrics, redirect_stdout(metrics):
        for seed, done in enumerate(range(0, STEPS + MORE_STEPS, LENGTH)):
            if done >= STEPS and not MET - set(+tally):
                break
            with time_machine.travel(START) as clock:
                Company(clock).live(random.Random(seed))
    print("", *(f"{count:>7,} {what}" for what, count in sorted(tally.items())), sep="\n")
    assert MET - set(+tally) == set()


def test_the_model_knows_who_may_send_every_admin_operation():
    assert RIGHTS.keys() == OPERATIONS.keys()


@pytest.mark.thorough
def test_every_kind_of_key_sends_every_admin_operation(only_errors_logged):
    """The random histories try only some of these pairs."""
    with time_machine.travel(START) as clock:
        company, dice = Company(clock), random.Random(0)
        account, keys = company.accounts[0], company.one_key_of_each_kind(dice)
        for key, operation in product(keys, RIGHTS):
            spaces = [account.root, *account.spaces.values()]
            for space in spaces if RIGHTS[operation].needs is Space else spaces[:1]:
                company.try_right(key, account, space, operation)
