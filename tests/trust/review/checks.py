"""The steps that read an item as somebody, and ask the model whether they may have it."""

from apistash.models.errors import Refusal
from tests.trust.review.company import NOUNS, Company, address
from tests.trust.review.ledger import Place, marks_in


class Checks(Company):
    def look(self, key=None):
        """All that one key is served of an item must be one text, which its person may have."""
        place = self.place if key else self.next_place(0.15)
        key = key or self.dice.choice([*self.keys][1:])
        views = self.server.served(key, place)
        self.tally["looks"] += 1
        if not any(views.values()):
            return None
        text, seen = marks_in(views), f"{key} is served {place} as {views}"
        versions = {v["version"] for v in views.values() if isinstance(v, dict) and "version" in v}
        one_of_each_field = len({mark[1] for mark in text}) == len(text)
        agree = all(views.values()) and len(versions) <= 1 and one_of_each_field
        self.require(agree, f"the ways of reading disagree: {seen}")
        if place.type == "plugins" and "synced files" not in views:
            # A suggestion that nobody has approved comes with no file, and so with no hook.
            proposal = self.ledger.named(views["sync"].get("proposal", ""))
            self.require(proposal and text < proposal.text, f"it lacks its files: {seen}")
            text = proposal.text
        why = self.ledger.why_served(self.keys[key], place.space, text)
        self.require(why, f"it was neither once live nor approved: {seen}")
        if place.space in self.ledger.review:
            self.tally[f"served: {why}"] += 1
            self.tally[f"served {place.type}: {why}"] += why in ("approved", "a team's trial")
            self.tally["served: an assigned role on trial"] += (
                "assigned role" in views and "trial" in why
            )
        return text

    def read_version(self):
        """What was never live is read only by its authors and reviewers."""
        key, place, server = self.actor()[0], self.next_place(), self.server
        key = "eve-desk" if self.dice.random() < 0.2 else key
        version, door = self.dice.randint(1, 6), self.dice.choice(["tool", "get", "diff", "review"])
        try:
            if door == "review" and self.ids:
                answer = server.admin(
                    key, "proposals/get", proposal=self.dice.choice(self.ids[-6:])
                )
                place = Place(answer.proposal.type, answer.proposal.space, answer.proposal.name)
            elif door == "tool" and place.type != "plugins":
                answer = server.tool(
                    key, f"get_{NOUNS[place.type]}", version=version, **address(place)
                )
            elif door == "get":
                answer = server.admin(key, "content/get", version=version, **vars(place))
            else:
                answer = server.admin(key, "content/diff", old=version, **vars(place))
        except Refusal:
            self.tally["read: refused"] += 1
            return
        self.require_readable(key, place, answer)

    def require_readable(self, key, place, answer):
        """Somebody who may only propose reads nothing but her own, of an item that is hidden."""
        if answer is None:
            return
        person, marks = self.keys[key], marks_in(answer)
        why = self.ledger.why_read(person, place.space, marks)
        self.require(why, f"{key} read what was never live: {answer}")
        self.tally[f"read: {why}"] += 1
        if person.only_proposes and (item := self.stored(place)[0]) and not item.exposed:
            is_hers = all(person in self.ledger.writers[mark] for mark in marks)
            self.require(is_hers, f"{key} read what is hidden: {answer}")
            self.tally["read: her own, of a hidden item"] += 1
