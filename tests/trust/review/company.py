"""What the steps of a history share: the people and their keys, the server, the model, the dice."""

import base64
import random
from contextlib import suppress

from apistash.models.errors import Refusal
from apistash.models.keys import hash_key
from tests.support import plugins, skills
from tests.trust.review.ledger import Ledger, Person, Place, marks_in
from tests.trust.review.server import OPERATOR, Server, prefix_of

TYPES = ["agents", "rules", "skills", "prompts", "resources", "tools", "plugins"]
# By the types that are folders: the file that holds the marks.
MARKED = {"skills": "SKILL.md", "plugins": "hooks/hooks.json"}
NOUNS = {type: type.removesuffix("s") for type in TYPES} | {"tools": "custom_tool"}
BODIES = {"agents": "identity", "prompts": "template", "resources": "content", "tools": "url"}
TEAMS, NAMES = ["red", "blue"], ["a", "b"]
SHARED = ["team:red", "team:blue", "organization"]
GRANTS = [
    {"space": space, "types": TYPES, "actions": ["create", "update", "delete"]}
    for space in ("own", "organization", "team:*")
]


class Violation(AssertionError):
    pass


class Company:
    def __init__(self, client, seed, tally):
        self.seed, self.tally, self.dice = seed, tally, random.Random(seed)
        self.server, self.ledger, self.log = Server(client, random.Random(seed)), Ledger(), []
        # Few types and names in one history, so that people meet on the same items.
        self.types = [
            TYPES[seed % len(TYPES)],
            *self.dice.sample(TYPES, self.dice.choice([0, 0, 1])),
        ]
        self.place = self.any_place()
        self.ids = []  # of every revision, open or not
        self.found()

    def found(self):
        self.members = [
            Person("ann", teams=TEAMS, maintains=["red"]),
            Person("bob", teams=TEAMS, maintains=TEAMS),
            Person("cat", teams=TEAMS),
            Person("dan", teams=["red"], admin=True),
            Person("eve", teams=TEAMS, only_proposes=True),
        ]
        self.operate("accounts/put")
        for team in TEAMS:
            self.operate("teams/put", name=team)
        self.keys = {OPERATOR: Person(OPERATOR, is_member=False, admin=True)}
        self.connect("pipeline", Person("pipeline", is_member=False, teams=TEAMS), teams=TEAMS)
        for person in self.members:
            self.put_member(person)
            own = {"user": email(person), "follow_teams": True}
            self.connect(f"{person.name}-agent", person, **own)
            for device in ("desk", "laptop"):
                self.connect(f"{person.name}-{device}", person, member_rights=True, **own)
        # One person who is no admin makes about half of all the calls.
        self.busiest = self.dice.choice(self.members[:1] + self.members[:3])

    def connect(self, name, person, **settings):
        self.keys[name] = person
        able = {"capabilities": ["agents", "prompts", "resources", "tools"], "tools": ["*"]}
        grants = [] if person.only_proposes else GRANTS
        settings |= {"name": name, "key_hash": hash_key(name), "grants": grants}
        self.operate("connections/create", **able, **settings)

    def put_member(self, person):
        rights = {"teams": person.teams, "maintains": person.maintains, "admin": person.admin}
        self.operate("members/put", user=email(person), **rights)

    # Choosing

    def any_place(self):
        [space] = self.dice.choices(SHARED, [6, 1, 1])
        return Place(self.dice.choice(self.types), space, self.dice.choice(NAMES))

    def next_place(self, chance=0.25):
        if self.dice.random() < chance:
            self.place = self.any_place()
        return self.place

    def actor(self, *, by_api=False):
        """A key and its person. One for the admin API mostly has its member's rights."""
        if self.dice.random() < 0.1:
            key = self.dice.choice([*self.keys])
        else:
            person = self.busiest if self.dice.random() < 0.4 else self.dice.choice(self.members)
            key = f"{person.name}-{self.dice.choice(['desk', 'laptop', 'agent'][: 3 - by_api])}"
        return key, self.keys[key]

    def fields(self, type, person):
        """As a management tool takes them, each with a new mark."""
        description, body, extra = (self.ledger.new_mark(letter, person) for letter in "dbc")
        body = f"https://localhost/{body}" if type == "tools" else body
        fields = {"description": description, BODIES.get(type, "instructions"): body}
        if type == "agents":
            fields["components"] = [{"key": "extra", "load_when": "Asked.", "instructions": extra}]
        if type == "rules":
            fields["globs"] = self.dice.choice([[], ["*.py"]])
        return fields

    # Calling

    def operate(self, operation, /, **request):
        return self.server.admin(OPERATOR, operation, **request)

    def attempt(self, door, key, name, /, **request):
        """The answer, or None if the call was refused."""
        self.log.append((key, name, request))
        self.tally["changes tried"] += 1
        try:
            answer = door(key, name, **request)
        except Refusal as refusal:
            self.log.append(f"  {refusal.code}")
            self.tally[f"refused: {refusal.code}"] += 1
            return None
        self.tally[f"done: {name if '/' in name else name.partition('_')[0] + ' by tool'}"] += 1
        return answer

    def stored(self, place, **version):
        """As the operator reads it: the item and its text, or None and None."""
        with suppress(Refusal):
            found = self.operate("content/get", **vars(place), **version)
            text = marks_in(found.definition)
            if path := MARKED.get(place.type):
                read = self.operate(
                    "skills/read", paths=[path], **vars(place), version=found.version
                )
                text |= marks_in(base64.b64decode(read.files[0].content))
            return found.item, text
        return None, None

    def note_proposal(self, id, writer):
        """Notes a new revision, with the text that its reviewers are shown."""
        if self.ledger.named(id) is None:
            shown = self.operate("proposals/get", proposal=id)
            place = Place(shown.proposal.type, shown.proposal.space, shown.proposal.name)
            text = marks_in(shown.definition)
            if place.type in MARKED and not shown.proposal.deletes:
                text = self.folder_text(shown)
            self.ledger.revised(id, place, text, writer, shown.proposal.deletes)
            self.ids.append(id)

    def folder_text(self, shown):
        """A folder's body is in a file, so it is read from the review page's diff."""
        proposal = shown.proposal
        place = Place(proposal.type, proposal.space, proposal.name)
        return self.stored(place, version=proposal.version)[1] or (
            marks_in(shown.definition) | marks_in(shown.differences)
        )

    def note_active(self, place, how=None):
        """After a change. In a space with review, the active text needs a reason to count."""
        how = how if place.space in self.ledger.review else "written with no review"
        if how and (text := self.stored(place)[1]):
            self.ledger.went_live(place.space, text, how)

    def require(self, holds, told):
        if not holds:
            calls = "\n".join(map(str, self.log[-40:]))
            raise Violation(f"Seed {self.seed}: {told}\nThe last calls:\n{calls}")


def email(person):
    return f"{person.name}@example.com"


def where(place):
    return {"space": place.space, "name": place.name}


def address(place):
    """As a management tool names it. None can name a Resource of the organization."""
    if place.type != "resources":
        return {"name": prefix_of(place.space) + place.name}
    kind, _, team = place.space.partition(":")
    return {"path": place.name} | {"user": {}, "team": {"team": team}}.get(kind, {"team": "none"})


def definition(place, fields):
    """A management tool's fields, as `content/put` takes them."""
    if place.type == "plugins":
        files = plugins.manifest(place.name, description=fields["description"])
        files |= plugins.hooks(fields["instructions"])
        return plugins.request(files, fields["description"])
    if place.type != "skills":
        return {"definition": fields}
    main = skills.main_file(place.name, fields["instructions"], f'"{fields["description"]}"')
    whole = skills.definition(place.name, {"SKILL.md": main})
    whole["front_matter"]["description"] = fields["description"]
    return {"definition": whole, "files": [base64.b64encode(main).decode()]}
