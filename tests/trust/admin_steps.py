"""The steps of a random history that admins, would-be admins and the operator take."""

import base64

from apistash.models.keys import hash_key, new_key
from tests.support import skills
from tests.support.world import ALL_ACTIONS
from tests.trust.history import (
    NAMES,
    OWNERS,
    TEXTS,
    History,
    any_type,
    definition,
    error_of,
    some,
    tally,
)
from tests.trust.model import (
    CAPABILITIES,
    REVIEWED,
    TYPES,
    Connection,
    Content,
    Item,
    Key,
    Space,
    Version,
)

POLICIES = [["*"]] * 6 + [[], ["list_*", "get_*"], ["custom_*", "create_*"], ["c*"]]


def is_member(key):
    return key is not None and key.role == "member"


def why_not_approved(key, type, item, number):
    if is_member(key) and item.only_an_admin_exposes(type):
        return "permission_denied"
    if item.is_outdated(number):
        return "version_conflict"
    return "needs_browser" if key and key.use == "command" else None


class AdminSteps(History):
    def found(self, dice):
        for account in self.accounts:
            self.world.admin("accounts/put", account=account.slug, scope=account.root.kind)
            for label in OWNERS if account.root.kind == "organization" else ():
                self.put_owner(dice, account, label)
            for _ in range(16 if account.slug == "north" else 3):
                self.put_item(dice, account)
        for account in self.accounts:
            while not self.working(account):
                self.connect(dice, account)

    def sender(self, dice, account, space=None):
        """The operator, as None, or some key. For content, it is often a member's."""
        admins, members = (
            [key for key in self.working(account) if key.role == role]
            for role in ("admin", "member")
        )
        managers = [key for key in members if space and key.manages(space)]
        pools = [[None], admins, self.keys, members, managers]
        return dice.choice(dice.choices(pools, [3, 3, 1, 1, 8 * bool(managers)])[0] or [None])

    def admin(self, dice, account, operation, error=None, needs="admin", /, **request):
        return self.send(self.sender(dice, account), account, operation, error, needs, **request)

    def send(self, key, account, operation, error=None, needs="admin", /, **request):
        """Sends an operation. Returns whether it was done.

        `error` is what the model expects even of somebody who has the right.
        """
        refusal = key and key.refused_to_administer(account, self.now, needs)
        by = key and key.secret
        answer = error_of(lambda: self.world.admin(operation, by, account=account.slug, **request))
        assert answer == (refusal or error), (operation, request, key and (key.role, key.use))
        tally[f"admin: {answer or ('done by a key' if key else 'done')}"] += 1
        if is_member(key) and isinstance(needs, Space) and not refusal:
            who = {"team": "maintainer", "user": "owner"}.get(needs.kind, "the organization's")
            tally[f"{who}: {'only an admin' if answer == 'permission_denied' else 'done'}"] += 1
        return answer is None

    def put_owner(self, dice, account, label):
        space, teams = account.spaces.get(label, Space(label)), some(dice, account.all("team"))
        noun, request = (
            ("teams", {"name": space.name})
            if space.kind == "team"
            else ("members", {"user": space.name, "teams": [team.name for team in teams]})
        )
        left = [team for team in space.teams if team not in teams]
        maintains, admin = [team for team in space.maintains if team not in left], space.admin
        if space.kind == "user" and dice.random() < 0.7:  # left out, they stay but for `left`
            maintains, admin = some(dice, account.all("team")), dice.random() < 0.15
            maintains += some(dice, [account.root], 0.2)
            request |= {"maintains": [s.name or s.label for s in maintains], "admin": admin}
        error = None if account.has(space) else account.no_room_for(noun)
        if self.admin(dice, account, f"{noun}/put", error, **request):
            account.spaces[label], space.teams = space, teams
            space.maintains, space.admin = maintains, admin

    def put_item(self, dice, account):
        space = dice.choice([account.root, *account.spaces.values()])
        type, name, text = any_type(dice), dice.choice(NAMES), dice.choice(TEXTS)
        request = {"type": type, "space": space.label, "name": name}
        request |= dice.choice([{}, {}, {"exposed": True}, {"exposed": False}])
        error = None if (type, name) in space.items else account.no_room_for(type)
        content, request["definition"] = Content(text), definition(type, text)
        if type == "skills":
            content = Content(text, name, other_file=f"{dice.random()}")
            request["definition"] = self.skill(content)
            if dice.random() < 0.15 or not self.stage(dice, account, space, content):
                error = "invalid_params"  # it names a file that was never sent
        key, old = self.sender(dice, account, space), space.items.get((type, name))
        exposes = old and not old.exposed and request.get("exposed")
        if is_member(key) and exposes and old.only_an_admin_exposes(type):
            error = "permission_denied"
        if self.send(key, account, "content/put", error, space, **request):
            first = Version(content, True, by=key and key.connection.person)
            item = space.items.setdefault((type, name), Item([first], True))
            changed = item.save(content, vetted=True, by=first.by) or not old
            item.expose(request.get("exposed"), is_member(key))
            if changed and is_member(key) and type == "tools":
                item.await_an_admin()

    def files(self, content):
        main = skills.main_file(content.name, content.text, content.text)
        return {"SKILL.md": main, "other.txt": content.other_file.encode()}

    def skill(self, content):
        front_matter = {"name": content.name, "description": content.text}
        return skills.definition(content.name, self.files(content)) | {"front_matter": front_matter}

    def stage(self, dice, account, space, content):
        files = [base64.b64encode(data).decode() for data in self.files(content).values()]
        where = {"space": space.label, "name": content.name}
        key = self.sender(dice, account, space)
        return self.send(key, account, "skills/stage", None, space, files=files, **where)

    def settings(self, dice, account, name):
        """Random settings for a Connection: as the model holds them, and as a request."""
        teams = account.all("team")
        places = ["own", "organization", "team:*", *teams] if account.slug != "solo" else ["own"]
        agents = [
            ({"space": space.label, "name": name}, item)
            for space in (account.root, *account.spaces.values())
            for (type, name), item in space.items.items()
            if type == "agents"
        ]
        assigned, assignment = dice.choice([(None, None), *agents])
        given = {
            "member": dice.choice([None, *account.all("user")]),
            "teams": some(dice, teams),
            "capabilities": some(dice, CAPABILITIES, 0.9),
            "policy": dice.choice(POLICIES),
            "grants": [
                (
                    where,
                    some(dice, TYPES, 0.85) or ["agents"],
                    some(dice, ALL_ACTIONS) or ["update"],
                )
                for where in some(dice, places)
            ],
            "assignment": assignment,
            "admin": dice.random() < 0.2,
            "expires": self.now + dice.choice([0, 1, 2, 6]) if dice.random() < 0.25 else None,
        }
        given |= {"follow_teams": dice.random() < 0.4, "member_rights": dice.random() < 0.6}
        as_they_are = ("capabilities", "admin", "follow_teams", "member_rights")
        request = {name: given[name] for name in as_they_are} | {
            "name": name,
            "user": given["member"] and given["member"].name,
            "teams": [team.name for team in given["teams"]],
            "tools": given["policy"],
            "grants": [
                {"space": getattr(where, "label", where), "types": types, "actions": actions}
                for where, types, actions in given["grants"]
            ],
            "assignment": assigned,
            "expires": None
            if given["expires"] is None
            else self.hour(given["expires"]).isoformat(),
        }
        return given, request

    def connect(self, dice, account):
        name = dice.choice(NAMES)
        given, request = self.settings(dice, account, name)
        if old := account.connections.get(name):
            if dice.random() < 0.7:
                error = "invalid_params" if old.member_left else None
                if self.admin(dice, account, "connections/update", error, **request):
                    vars(old).update(given)
                if not error:
                    return
            if self.admin(dice, account, "connections/revoke", name=name):
                del account.connections[name]
        self.create(self.sender(dice, account), account, given, request)

    def create(self, key, account, given, request):
        name, new = request["name"], Connection(account, **given)
        new.keys = [Key(new_key(), new)]
        request["key_hash"] = hash_key(new.keys[0].secret)
        taken = name in account.connections
        error = "already_exists" if taken else account.no_room_for("connections")
        if self.send(key, account, "connections/create", error, **request):
            account.connections[name] = new
            self.keys += new.keys

    def change_access(self, dice):
        account, label = self.account(dice), dice.choice(OWNERS)
        if account.slug == "solo" or dice.random() < 0.5:
            self.connect(dice, account)
        elif (space := account.spaces.get(label)) and dice.random() < 0.4:
            noun, field = ("teams", "name") if space.kind == "team" else ("members", "user")
            request = {field: space.name, "with_content": dice.random() < 0.8}
            error = "not_empty" if space.items and not request["with_content"] else None
            if self.admin(dice, account, f"{noun}/delete", error, **request):
                account.remove(space)
                for sign_in in [s for s in account.sign_ins.values() if s.member is space]:
                    self.try_keys(sign_in)
                self.sweep()
        else:
            self.put_owner(dice, account, label)

    def change_content(self, dice):
        account = self.account(dice)
        space = dice.choice([account.root, *account.spaces.values()])
        if not space.items or dice.random() < 0.45:
            self.put_item(dice, account)
            return
        (type, name), item = dice.choice(list(space.items.items()))
        verb, new_name = dice.choice(["expose", "activate", "rename", "delete"]), dice.choice(NAMES)
        request = {"type": type, "space": space.label, "name": name} | {
            "expose": {"exposed": not item.exposed},
            "activate": {"version": dice.randint(1, len(item.versions))},
            "rename": {"new_name": new_name},
            "delete": {},
        }[verb]
        number = request.get("version", item.active)
        error = (
            "invalid_params" if item.versions[number - 1].held and number != item.active else None
        )
        if verb == "rename" and space.items.get((type, new_name), item) is not item:
            error = "already_exists"
        key = self.sender(dice, account, space)
        exposes = request.get("exposed") and item.only_an_admin_exposes(type)
        if is_member(key) and (exposes or (verb in ("rename", "delete") and item.hidden_by_admin)):
            error = "permission_denied"
        if not self.send(key, account, f"content/{verb}", error, space, **request):
            return
        if verb == "delete":
            account.delete(space, type, name)
        else:
            del space.items[type, name]
            space.items[type, name := request.get("new_name", name)] = item
            item.expose(request.get("exposed"), is_member(key))
            if is_member(key) and type == "tools" and number != item.active:
                item.await_an_admin()
            item.take_name(name, number)

    def undelete(self, dice):
        """Brings back, or erases, the last item that was deleted under some name."""
        if not (account := self.account(dice)).deleted:
            return
        old, type, name, _ = dice.choice(account.deleted)
        space = account.root if old is account.root else account.spaces.get(old.label)
        key = self.sender(dice, account, space) if space else None
        verb, place = dice.choice(["undelete"] * 3 + ["purge"]), (old.label, type, name)
        namesakes = [each for each in account.deleted if (each[0].label, *each[1:3]) == place]
        # To a member, an earlier team of the same name is another team.
        last = [each for each in namesakes if each[0] is space or not is_member(key)][-1:]
        if not last or (verb == "undelete" and not space):
            error = "not_found"
        elif verb == "purge":
            error = "permission_denied" if is_member(key) and last[0][3].hidden_by_admin else None
        else:
            error = "already_exists" if (type, name) in space.items else account.no_room_for(type)
        where = {"type": type, "space": old.label, "name": name}
        if self.send(key, account, f"content/{verb}", error, space or "admin", **where):
            account.deleted.remove(last[0])
            tally[f"{verb}d"] += 1
            if verb == "undelete":
                space.items[type, name] = item = last[0][3]
                if is_member(key) and type == "tools" and item.exposed:
                    item.await_an_admin()

    def review(self, dice, account=None, type=None):
        """Compares each item's state, and then approves or turns down what a model saved."""
        account, type = account or self.account(dice), type or dice.choice([*TYPES, *REVIEWED * 3])
        items = {
            (space.label, name): item
            for space in (account.root, *account.spaces.values())
            for (kind, name), item in space.items.items()
            if kind == type
        }
        facts = ("version", "latest_version", "exposed", "waiting", "vetted")
        listed = self.world.admin("content/list", account=account.slug, type=type)["items"]
        assert {(each["space"], each["name"]): [each.get(f) for f in facts] for each in listed} == {
            place: [
                item.active,
                len(item.versions),
                item.exposed,
                item.waiting,
                item.current.vetted,
            ]
            for place, item in items.items()
        }, type
        for (label, name), item in items.items():
            where = {"type": type, "space": label, "name": name}
            if (item.current.vetted and not item.waiting) or dice.random() < 0.4:
                continue
            verb = "reject" if item.waiting and dice.random() < 0.4 else "approve"
            number = item.waiting or item.active
            space = account.spaces.get(label, account.root)
            key = self.sender(dice, account, space)
            error = why_not_approved(key, type, item, number) if verb == "approve" else None
            if self.send(key, account, f"content/{verb}", error, space, version=number, **where):
                tally[f"{verb} {'a proposed' if item.waiting else 'the active'} version"] += 1
                if verb == "reject":
                    item.end_proposal(number)
                else:
                    item.approve(number)
                    item.take_name(name, number)

    def approve_without_the_right(self, dice):
        """Tries approvals that whoever manages the space is still refused, one of each kind."""
        account, refusals = self.account(dice), {}
        for key in (key for key in self.working(account) if key.role != "connection"):
            for space in filter(key.manages, (account.root, *account.spaces.values())):
                for (type, name), item in space.items.items():
                    if error := why_not_approved(key, type, item, item.active):
                        where = {"type": type, "space": space.label, "name": name}
                        refusals[error, space.kind] = key, space, where | {"version": item.active}
        for (error, _), (key, space, request) in refusals.items():
            self.send(key, account, "content/approve", error, space, **request)

    def rotate_or_wait(self, dice):
        """Then tries a Connection's latest keys, which leaves both instances warm with them."""
        account = self.account(dice)
        if not account.connections:
            return
        name, connection = dice.choice(list(account.connections.items()))
        if dice.random() < 0.5:
            secret, overlap = new_key(), dice.choice([0, 1, 1, 3])
            request = {"key_hash": hash_key(secret), "overlap_seconds": overlap * 3600}
            error = "invalid_params" if connection.member_left else None
            if self.admin(dice, account, "connections/rotate", error, name=name, **request):
                self.keys.append(connection.rotate(secret, self.now, overlap))
            self.try_keys(connection)
        if dice.random() < 0.5:
            self.now += 1
            # A shift keeps the seconds since the hour, so an overlap of one hour is just over.
            self.clock.shift(3600)
            self.try_keys(connection)
            self.sweep()

    def sweep(self):
        """Until then, a removed member's sign-ins count against the plan."""
        self.world.admin("sweep", account=None)
        for account in self.accounts:
            account.sign_ins = {by: s for by, s in account.sign_ins.items() if not s.member_left}

    def try_keys(self, connection):
        for key in [key for key in self.keys if key.connection is connection][-3:]:
            cause = key.ended_by(self.now)
            for instance in self.instances:
                self.world.stack.functions["McpFunction"].idle[:] = [instance]
                status = self.world.rpc(key.secret, "server/discover").status_code
                assert status == (401 if cause else 200), cause
            works = "in overlap" if key.ends and not key.use else "works"
            tally[f"{'token' if key.use else 'key'}: {cause or works}"] += 1

    def govern(self, dice):
        """Sets a plan near what is used, and compares the usage."""
        account = self.account(dice)
        usage = account.usage
        plan = {what: max(0, usage[what] + dice.randint(-1, 1)) for what in some(dice, usage, 0.25)}
        plan |= {what: 100 for what in usage if what not in plan and dice.random() < 0.85}
        after = account.plan | plan
        if after != account.plan and self.admin(
            dice, account, "accounts/put", None, "operator", plan=plan
        ):
            account.plan = after
        used = self.world.admin("accounts/get", account=account.slug)["usage"]
        assert {what: used[what] for what in usage} == usage
        assert self.world.rpc(None, "server/discover").status_code == 401
