"""One random history of a company with review. Each step tries a change, or checks a reading."""

from contextlib import suppress

from apistash.models.errors import Refusal
from tests.trust.review.checks import Checks
from tests.trust.review.company import (
    MARKED,
    NAMES,
    NOUNS,
    SHARED,
    TEAMS,
    address,
    definition,
    email,
    where,
)
from tests.trust.review.ledger import Place
from tests.trust.review.server import OPERATOR, prefix_of

# The steps taken before review is turned on, which leave hidden items and proposals behind.
BEFORE_REVIEW = 60
LENGTH = 500
WEIGHTS = {
    "save_by_tool": 5,
    "save_by_api": 4,
    "suggest": 3,
    "comment": 2,
    "decide": 24,
    "change_item": 8,
    "change_by_tool": 2,
    "hand_over": 1,
    "govern": 1,
    "read_version": 6,
    "look": 22,
}


class History(Checks):
    def live(self, steps=LENGTH):
        for number, step in enumerate(self.dice.choices([*WEIGHTS], WEIGHTS.values(), k=steps)):
            if number == BEFORE_REVIEW:
                self.set_review({space: self.dice.choice([1, 1, 1, 2]) for space in SHARED})
            getattr(self, step)()
            self.tally["steps"] += 1
        self.tally["calls"] += self.server.calls

    def save_by_tool(self, place=None, actor=None):
        (key, person), place = actor or self.actor(), place or self.next_place()
        if place.type == "plugins":  # no tool writes one
            self.save_by_api(place, actor and (f"{person.name}-desk", person))
            return
        item, fields = self.stored(place)[0], self.fields(place.type, person)
        if item:
            kept = self.dice.sample([*fields], self.dice.choice([1, 1, 1, len(fields)]))
            fields = {name: fields[name] for name in kept} | {"expected_version": item.version}
        tool = f"{'update' if item else 'create'}_{NOUNS[place.type]}"
        if answer := self.attempt(self.server.tool, key, tool, **address(place), **fields):
            if id := answer.get("proposal"):
                self.note_proposal(id, person)
            self.note_active(place)

    def save_by_api(self, place=None, actor=None):
        (key, person), place = actor or self.actor(by_api=True), place or self.next_place()
        ways = [{}, {}, {}, {"propose": True}, {"bypass": "Urgent."}, {"managed": True}]
        request = definition(place, self.fields(place.type, person))
        request |= {} if actor else self.dice.choice(ways)
        request |= self.dice.choice([{}, {}, {}, {"exposed": True}, {"exposed": False}])
        if place.type not in MARKED and self.dice.random() < 0.7:  # one field, so that it can merge
            with suppress(Refusal):
                change = dict([self.dice.choice([*request["definition"].items()])])
                request["definition"] = (
                    self.operate("content/get", **vars(place)).definition | change
                )
        others = [each.id for each in self.ledger.proposals.values() if each.place == place]
        if others and self.dice.random() < 0.3:
            request["proposal"] = self.dice.choice(others)
        if answer := self.attempt(self.server.admin, key, "content/put", **vars(place), **request):
            if answer.proposal:
                self.note_proposal(answer.proposal, person)
            elif person.admin and request.keys() & {"bypass", "managed"}:
                self.note_active(place, "an admin's bypass")
            self.note_active(place)

    def suggest(self):
        """Mostly by the member who may only propose, with or without her rights."""
        key = self.dice.choice(["eve-agent", "eve-desk", "eve-desk", self.actor()[0]])
        person, place = self.keys[key], self.next_place()
        start = self.attempt(self.server.admin, key, "proposals/start", **vars(place))
        self.require_readable(key, place, start)
        request = definition(place, self.fields(place.type, person))
        if start and place.type not in MARKED:  # one field, so that it can merge
            change = dict([self.dice.choice([*request["definition"].items()])])
            request["definition"] = start.definition | change
        if answer := self.attempt(
            self.server.admin, key, "proposals/create", **vars(place), **request
        ):
            self.note_proposal(answer.proposal.id, person)
            self.ledger.named(answer.proposal.id).suggested |= person.only_proposes

    def comment(self):
        """Only a proposal's authors and reviewers comment on it, and those in its trial."""
        if not (tried := [p for p in self.ledger.proposals.values() if p.teams or p.percent]):
            return
        (key, person), proposal = self.actor(), self.dice.choice(tried)
        request = {"proposal": proposal.id, "comment": "Fine."}
        if self.attempt(self.server.admin, key, "proposals/comment", **request):
            space = proposal.place.space
            if not (person in proposal.authors or person.reviews(space)):
                why = self.ledger.why_served(person, space, proposal.text)
                self.require(why, f"{key} commented on {proposal.id}, and is not in its trial")
                self.tally["commented from a trial"] += 1
                shown = self.server.admin(key, "proposals/get", proposal=proposal.id)
                self.require_readable(key, proposal.place, shown)

    def decide(self):
        if not self.ledger.proposals:
            return self.save_by_tool()
        dice, ledger, (key, person) = self.dice, self.ledger, self.actor(by_api=True)
        id = dice.choice([*ledger.proposals.values()][-2:]).id
        id = dice.choice(self.ids) if dice.random() < 0.08 else id
        verbs = {"approve": 12, "try": 5, "publish": 2, "update": 2, "reject": 0.3, "withdraw": 0.3}
        if (proposal := ledger.named(id)) and ledger.is_approved(proposal):
            verbs |= {"approve": 1, "try": 10, "publish": 5}
        [verb], more = dice.choices([*verbs], verbs.values()), {}
        if verb == "try":
            wider = [{"team": dice.choice(TEAMS)}, {"percent": dice.choice([20, 60, 100])}]
            more = dice.choice([{}, {}, {}, {"stop": True}, {"team": "red"}, *wider, *wider])
        elif verb == "publish" and dice.random() < 0.15:
            more = {"bypass": "Urgent."}
        elif verb == "approve" and self.place.type == "tools" and dice.random() < 0.5:
            key = dice.choice([OPERATOR, "dan-desk"])  # nobody else's approval counts
            person = self.keys[key]
        answer = self.attempt(self.server.admin, key, f"proposals/{verb}", proposal=id, **more)
        if proposal is None:
            return self.require(not (answer and answer.changed), f"{id} is not open, and was used")
        if answer is None:
            if dice.random() < 0.05:
                self.forget_if_gone(proposal)
            return None
        view = answer.proposal
        self.place = proposal.place = Place(view.type, view.space, view.name)
        if view.id != id:
            self.note_proposal(view.id, None)
            self.tally["merged"] += 1
            for mark in ledger.named(view.id).text:  # whoever merged has read it
                ledger.writers[mark].add(person)
        elif view.state == "withdrawn":  # also if a merge finds that its change is live already
            ledger.closed(proposal)
        elif verb == "approve":
            ledger.approved(proposal, person)
        elif verb == "try":
            ledger.tried(proposal, person, **more)
            if not more and view.space.removeprefix("team:") in (*person.teams, "organization"):
                self.require(self.look(key) == proposal.text, f"{key} is not served its own trial")
            self.look(dice.choice([*self.keys][1:]))
        elif verb == "publish" and proposal.deletes:
            allowed = ledger.is_approved(proposal) or (more and person.admin)
            self.require(allowed, f"{id} deleted an item in a space with review, unapproved")
            self.require(self.stored(self.place)[0] is None, f"{id} deleted nothing")
            self.tally["deleted by a proposal"] += 1
            ledger.closed(proposal)
        elif verb == "publish":
            ledger.published(proposal, person, bool(more))
            self.tally["published a suggestion"] += proposal.suggested
            self.require(self.stored(self.place)[1] == proposal.text, f"{id} did not go live")
            self.note_active(self.place)
        elif verb != "update":
            ledger.closed(proposal)
        return None

    def forget_if_gone(self, proposal):
        """It goes with its item, or when its author's tool undoes the change."""
        try:
            state = self.operate("proposals/get", proposal=proposal.id).proposal.state
        except Refusal:
            state = "deleted"
        if state not in ("open", "approved"):
            self.ledger.closed(proposal)

    def change_item(self):
        (key, person), place, dice = self.actor(by_api=True), self.next_place(), self.dice
        if (item := self.stored(place)[0]) is None:
            # What comes back gets no credit here: it must have been live before.
            back = self.attempt(self.server.admin, key, "content/undelete", **vars(place))
            return None if back else self.save_by_api()
        verbs = {"activate": 6, "expose": 5, "approve": 4, "rename": 1.5, "delete": 1}
        [verb], version = dice.choices([*verbs], verbs.values()), self.any_version(item)
        request = {
            "activate": {"version": version},
            "expose": {"exposed": dice.random() < 0.85},
            "approve": {"version": item.waiting or version},
            "rename": {"new_name": dice.choice(NAMES)},
            "delete": {},
        }[verb]
        answer = self.attempt(self.server.admin, key, f"content/{verb}", **vars(place), **request)
        if answer and verb == "delete":
            self.note_deletion(place, answer.proposal, person)
        elif answer:
            self.place = place = Place(place.type, place.space, request.get("new_name", place.name))
            if verb == "approve" and request["version"] != item.version:
                self.note_approval_by_name(place, request["version"], person, answer.proposal)
            self.note_active(place)
        return None

    def note_deletion(self, place, id, person):
        stays = self.stored(place)[0] is not None
        reviewed = place.space in self.ledger.review
        self.require(stays == reviewed == bool(id), "a deletion in a space with review is proposed")
        if id:
            self.note_proposal(id, person)

    def note_approval_by_name(self, place, version, person, still_open):
        """`content/approve` of a proposed version approves it, and publishes it if it can."""
        [proposal] = (
            each
            for each in self.ledger.proposals.values()
            if each.text == self.stored(place, version=version)[1]
            and self.operate("proposals/get", proposal=each.id).proposal.version == version
            and not each.deletes
        )
        self.ledger.approved(proposal, person)
        if not still_open:
            self.ledger.published(proposal, person, False)
            self.tally["published by its item's name"] += place.space in self.ledger.review

    def any_version(self, item):
        return self.dice.randint(1, item.latest_version)

    def change_by_tool(self):
        (key, person), place = self.actor(), self.next_place()
        if (item := self.stored(place)[0]) is None or place.type == "plugins":
            return
        tool, more, new_name = f"delete_{NOUNS[place.type]}", {}, place.name
        if place.type == "agents" and self.dice.random() < 0.7:
            tool, more = "activate_agent_version", {"version": self.any_version(item)}
        elif place.type == "agents" and self.dice.random() < 0.7:
            new_name = self.dice.choice(NAMES)
            tool, more = "rename_agent", {"new_name": prefix_of(place.space) + new_name}
        answer = self.attempt(self.server.tool, key, tool, **address(place), **more)
        if answer and not more:
            self.note_deletion(place, answer.get("proposal"), person)
        elif answer:
            allowed = "version" in more or place.space not in self.ledger.review
            self.require(allowed, f"{tool} worked in a space with review")
            self.note_active(Place(place.type, place.space, new_name))

    def hand_over(self):
        """A member writes one or two private versions, and an admin hands them to a team."""
        owner, team = self.dice.choice(self.members[:3]), self.next_place().space
        private = Place(self.place.type, f"user:{email(owner)}", self.dice.choice(NAMES))
        for _ in range(self.dice.randint(1, 2)):
            self.save_by_tool(private, (f"{owner.name}-agent", owner))
        team = "red" if team == "organization" else team.removeprefix("team:")
        request = {"user": email(owner), "team": team}
        answer = self.attempt(self.server.admin, OPERATOR, "members/hand_over", **request)
        [moved] = answer.moved
        self.place = Place(private.type, f"team:{team}", moved.partition("/")[2])
        for id in answer.proposals:
            self.note_proposal(id, owner)
        if self.place.space not in self.ledger.review:
            self.note_active(self.place)
        with suppress(Refusal):  # its first version was private, and a grant does not show it
            tool = f"get_{NOUNS[private.type]}"
            first = self.server.tool("pipeline", tool, version=1, **address(self.place))
            self.require_readable("pipeline", self.place, first)

    def govern(self):
        dice, person = self.dice, self.dice.choice(self.members[:3])
        if self.place.type == "agents" and self.stored(self.place)[0] and dice.random() < 0.6:
            for key in (key for key, holder in self.keys.items() if holder is person):
                self.operate("connections/update", name=key, assignment=where(self.place))
        elif dice.random() < 0.7 or not self.ledger.review:
            person.teams = dice.choice([TEAMS, TEAMS, TEAMS, ["red"], ["blue"]])
            person.maintains = dice.choice([TEAMS, ["red"], [], ["red", "organization"]])
            self.put_member(person)
        else:
            self.set_review({s: dice.choice([1, 1, 2]) for s in SHARED if dice.random() < 0.9})

    def set_review(self, review):
        self.operate("review/set", spaces=[{"space": s, "approvals": n} for s, n in review.items()])
        self.log.append(("review", review))
        self.ledger.review = review
