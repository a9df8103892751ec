"""What every step of a random history shares: the deployment, its model, the clock and the dice."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from tests.support.world import Refused, World
from tests.trust.model import SCOPES, TYPES, Account, Space

NAMES, TEXTS, TEAMS = ["a", "b", "c"], list(SCOPES), ["red", "blue"]
OWNERS = ["team:red", "team:blue", "user:x@example.com", "user:y@example.com"]
PREFIXES = ["", "me/", "red/", "blue/"]
NOUNS = {type: type.removesuffix("s") for type in TYPES} | {"tools": "custom_tool"}
START = datetime(2040, 1, 1, tzinfo=UTC)

tally = Counter()


def definition(type, text):
    """As a management tool takes it. So does the admin API, but for a Skill."""
    component = {"key": "extra", "load_when": "Asked.", "instructions": text}
    return {"description": text} | {
        "agents": {"identity": text, "components": [component]},
        "rules": {"instructions": text, **SCOPES[text]},
        "skills": {"instructions": text},
        "prompts": {"template": text},
        "resources": {"content": text},
        "tools": {"url": f"https://localhost/{text}"},
    }[type]


def address(type, prefix, name):
    if type != "resources":
        return {"name": prefix + name}
    return {"path": name} | ({"team": prefix[:-1]} if prefix[:-1] in TEAMS else {})


def some(dice, things, chance=0.7):
    return [thing for thing in things if dice.random() < chance]


def any_type(dice):
    return dice.choice([*TYPES, "agents", "agents", "rules"])


def outcome(call):
    """A call's result, or its error's code."""
    try:
        return call()
    except Refused as refusal:
        return refusal.code


def error_of(call):
    answer = outcome(call)
    return answer if isinstance(answer, str) else None


class Addressed(World):
    """Sends a token's MCP requests to its account's own address, as its client would."""

    def __init__(self):
        super().__init__()
        self.addresses = {}

    def post(self, path, who, *more):
        return super().post(self.addresses.get(who, path) if path == "/mcp" else path, who, *more)


class History:
    def __init__(self, clock):
        self.now, self.clock = 0, clock
        self.world = Addressed()
        self.world.wire.lag_behind(World())
        self.instances = [self.world.stack.functions["McpFunction"].start() for _ in range(2)]
        scopes = {"north": "organization", "south": "organization", "solo": "personal"}
        self.accounts = [Account(slug, Space(scope)) for slug, scope in scopes.items()]
        self.last_syncs = {}  # by key
        self.keys = []  # every key and token that there has been
        self.browsers, self.clients = {}, {}  # by member, and by sign-in

    def hour(self, number):
        return START + timedelta(hours=number)

    def account(self, dice):
        return dice.choices(self.accounts, [4, 1, 1])[0]

    def working(self, account):
        keys = (key for key in self.keys if key.connection.account is account)
        return [key for key in keys if not key.ended_by(self.now)]

    def key(self, dice):
        """Mostly a key that works, and now and then any that ever did, on either instance."""
        self.world.stack.functions["McpFunction"].idle[:] = [dice.choice(self.instances)]
        working = self.working(self.account(dice))
        return dice.choice(working if working and dice.random() < 0.93 else self.keys)
