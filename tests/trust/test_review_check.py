"""The model check of review, briefly. docs/testing.md says how to run it for longer."""

from collections import Counter

import pytest

from apistash.access import review, rules
from apistash.models.records.core import Account
from apistash.services.review import revise
from apistash.services.session import bootstrap
from tests.trust.review.company import TYPES, Violation
from tests.trust.review.running import never_met, run

pytestmark = pytest.mark.thorough

UNREVIEWED = "neither once live nor approved"


def test_nobody_is_served_what_only_one_person_has_seen():
    run(range(5 * len(TYPES)), tally := Counter())
    # IDs are random, so the same seeds may miss a rare outcome. It goes on until it has met each.
    for seed in range(5 * len(TYPES), 30 * len(TYPES)):
        if never_met(tally):
            run([seed], tally)
    assert never_met(tally) == set()


def catalog_without_trials(caller, heads, real=bootstrap.catalog_for):
    stranger = caller.connection.but(member=None, id="another")
    return real(rules.Caller(caller.tenant, stranger, (), None, caller.spaces, ()), heads)


# The one place where tests patch the product: a check is worth only what it can be seen to catch.
BREAKS = {
    "no approval is needed": (review, "is_approved", lambda *_: True, UNREVIEWED),
    "one approval does for two": (review, "approvals_needed", lambda *_: 1, UNREVIEWED),
    "anybody is in a trial": (review, "_is_in_trial", lambda *_: True, "never live|not in its"),
    "what is hidden is proposed on": (review, "may_suggest_on", lambda *_: True, "is hidden"),
    "a member bypasses": (review, "require_bypasser", lambda *_: None, UNREVIEWED),
    "any version was live": (rules, "was_live", lambda *_: True, ""),
    "private versions were live": (rules, "was_live", lambda _, version: not version.held, ""),
    "review is ignored": (Account, "approvals_in", lambda *_: 0, ""),
    "a trial is everybody's": (rules, "trial_for", lambda _, h: next(iter(h.trials), None), ""),
    "a revision keeps its trial": (revise, "without_trial", lambda head, _: head, UNREVIEWED),
    "the catalog ignores trials": (bootstrap, "catalog_for", catalog_without_trials, "disagree"),
}


@pytest.mark.parametrize("name", BREAKS)
def test_control_the_check_fails_when_a_guard_is_broken(monkeypatch, name):
    *where, told = BREAKS[name]
    monkeypatch.setattr(*where)
    with pytest.raises(Violation, match=told or "never live|neither once live|with review"):
        run(range(200), Counter())


def test_control_the_check_fails_when_an_author_approves(monkeypatch):
    """Two guards stand in the way: the approval is refused, and it would not count."""
    monkeypatch.setattr(review, "why_not_approver", lambda *_: None)
    monkeypatch.setattr(review, "approvers", lambda _, proposal: proposal.approvals)
    with pytest.raises(Violation, match=f"{UNREVIEWED}|unapproved"):
        run(range(200), Counter())
