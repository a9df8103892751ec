"""The steps of a random history that share an item, ask for one, and search."""

from tests.trust.history import NAMES, PREFIXES, TEXTS, History, error_of, outcome, some, tally
from tests.trust.model import FINDABLE


class LibrarySteps(History):
    def share(self, dice):
        account = self.account(dice)
        spaces = [account.root, *account.spaces.values(), *account.all("team") * 3]
        if not (held := [(space, *place) for space in spaces for place in space.items]):
            return
        space, type, name = dice.choice(held)
        settings = {each: dice.random() < 0.7 for each in some(dice, ["optional", "library"])}
        may_have = type in FINDABLE and space.kind in ("team", "organization")
        error = "invalid_params" if any(settings.values()) and not may_have else None
        item, key = (
            {"type": type, "space": space.label, "name": name},
            self.sender(dice, account, space),
        )
        if self.send(key, account, "content/set", error, space, **item, **settings):
            vars(space.items[type, name]).update(settings)

    def change_own_list(self, dice):
        key, verb, pattern = self.key(dice), dice.choice(["add", "remove"]), dice.choice(NAMES)
        member, error = key.connection.member, None
        if key.ended_by(self.now) or key.use == "client":
            error = "unauthenticated"
        elif member is None:
            error = "invalid_params"
        elif (pattern in member.use) == (verb == "remove"):
            (member.use.append if verb == "add" else member.use.remove)(pattern)
        request = {"account": None, verb: [pattern]}
        assert error_of(lambda: self.world.admin("library/use", key.secret, **request)) == error

    def ask(self, dice):
        """A sync lists and gives all that may be asked for, and an earlier hook only the usual."""
        key = self.key(dice)
        if key.ended_by(self.now) or key.use == "client":
            assert self.world.post("/v1/sync", key.secret, {"can_ask": True}).status_code == 401
            return
        caller, askable = key.connection, key.connection.askable()

        def post(path, **request):
            answer = self.world.post(f"/v1/{path}", key.secret, request).json()
            return answer, {f"{i['type']}:{i['name']}": i for i in answer["items"]}

        answer, listed = post("sync", can_ask=True)
        if last := self.last_syncs.get(key.secret):
            request = {"can_ask": True, "state": last["state"]}
            status = self.world.post("/v1/sync", key.secret, request).json()["status"]
            assert (status == "unchanged") == (answer["state"] == last["state"])
            assert status == "changed" or answer["items"] == last["items"]
        self.last_syncs[key.secret] = answer
        assert {id: (i["version"], i.get("when_asked")) for id, i in listed.items()} == {
            id: (item.active, why) for id, (item, why) in askable.items()
        }
        assert answer["asking"]["use"] == (caller.member.use if caller.member else [])
        assert post("sync")[1].keys() == {
            id
            for id, (item, why) in askable.items()
            if not why or (why == "optional" and item is caller.assignment)
        }
        ids = [*some(dice, askable), *(self.any_id(dice) for _ in range(6))]
        wanted = [dict(zip(("type", "name"), id.split(":"), strict=True)) for id in ids]
        given = post("sync/download", items=wanted)[1]
        assert {id: each["definition"]["description"] for id, each in given.items()} == {
            id: askable[id][0].text for id in ids if id in askable
        }
        tally.update(f"asked: {why}" for why in {why for _, why in askable.values()} if why)
        tally["an own list"] += bool(answer["asking"]["use"])

    def any_id(self, dice):
        return f"{dice.choice(FINDABLE)}:{dice.choice(PREFIXES)}{dice.choice(NAMES)}"

    def search(self, dice):
        key, word = self.key(dice), dice.choice(TEXTS)
        found = outcome(lambda: self.world.tool(key.secret, "search", query=word)["results"])
        if key.ended_by(self.now):
            assert found == "unauthenticated"
            return
        askable = key.connection.askable()
        matching = {id for id, (item, _) in askable.items() if item.text == word}
        assert {each["id"] for each in found} <= matching
        assert len(found) == min(len(matching), 10)
        tools = [tool["name"] for tool in self.world.mcp(key.secret, "tools/list")["tools"]]
        assert ("search" in tools) == ("fetch" in tools) == bool(askable)
        tally["found in the library"] += any(askable[each["id"]][1] == "library" for each in found)
        for id in (*(each["id"] for each in found[:1]), self.any_id(dice)):
            text = outcome(lambda id=id: self.world.tool(key.secret, "fetch", id=id)["text"])
            assert askable[id][0].text in text if id in askable else text == "not_found"
            tally["fetched" if id in askable else "fetch refused"] += 1
