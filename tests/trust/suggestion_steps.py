"""The steps of a random history that somebody takes who may only propose."""

from tests.trust.admin_steps import AdminSteps
from tests.trust.history import NAMES, TEXTS, definition, outcome, tally
from tests.trust.model import ANYBODY, Content, Item, Version


class SuggestionSteps(AdminSteps):
    def suggest(self, dice):
        """Proposes in any shared space, and has the proposal decided at once."""
        account = self.accounts[0]
        if not (keys := [key for key in self.working(account) if key.role != "admin"]):
            return
        key, space = dice.choice(keys), dice.choice([account.root, *account.all("team")])
        places = [place for place in space.items if place[0] not in ("skills", "tools")]
        type, name = dice.choice([*places, (dice.choice(["agents", "rules"]), dice.choice(NAMES))])
        item, text = space.items.get((type, name)), dice.choice(TEXTS)
        is_managed = key.role == "member" and key.manages(space)
        if is_managed or (item and item.proposals) or (not item and account.no_room_for(type)):
            return
        reads = item is not None and key.may_suggest_on(type, item)
        request = {"type": type, "space": space.label, "name": name}
        is_known = space in (key.known if key.role == "member" else key.connection.reach.values())
        self.send(
            key, account, "proposals/start", None if reads else "not_found", ANYBODY, **request
        )
        error = "invalid_params" if reads and item.text == text else None
        refusal = key.refused_to_administer(account, self.now, ANYBODY)
        answer = self.on_proposal(
            key, account, "create", definition=definition(type, text), **request
        )
        if answer == "capacity_exceeded" and type in account.plan:
            return  # a suggestion may take only most of a plan
        if expected := refusal or (error if is_known or reads else "not_found"):
            assert answer == expected, request
            return
        view = answer["proposal"]
        assert (view["base"], view["version"], view["outdated"]) == (
            item.active if reads else 0,
            0,
            False,
        )
        for verb in ("approve", "publish"):
            assert self.on_proposal(key, account, verb, proposal=view["id"]) == "permission_denied"
        if item:
            item.versions.append(Version(Content(text), False, True, key.connection.person))
        self.settle(
            dice, account, view["id"], (space, type, name), text, can_publish=reads or not item
        )
        tally[
            f"suggested: {'a change' if reads else 'under a hidden name' if item else 'new'}"
        ] += 1

    def settle(self, dice, account, id, place, text, can_publish):
        space, type, name = place
        if not can_publish or dice.random() < 0.3:
            assert self.on_proposal(None, account, "reject", proposal=id)["changed"]
            return
        for verb in ("approve", "publish"):
            assert self.on_proposal(None, account, verb, proposal=id)["changed"]
        item = space.items.setdefault((type, name), Item([Version(Content(text), True)], True))
        item.active = len(item.versions)
        item.current.vetted, item.current.held = True, False

    def on_proposal(self, key, account, verb, **request):
        by, request = key and key.secret, request | {"account": account.slug}
        return outcome(lambda: self.world.admin(f"proposals/{verb}", by, **request))
