"""Made-up Agents, Rules and Skills, whose texts say which item and which edition they are."""

from collections.abc import Mapping
from typing import NamedTuple

from apistash import Json
from benchmarks.rig import skill_put

DESCRIPTION = "Does one thing."
# The characters of an Agent, of a Rule, and of each of a Skill's two files.
_SIZES = {"agents": 1_000, "rules": 400, "skills": 1_000}


class Item(NamedTuple):
    type: str
    number: int
    edition: int = 0

    @property
    def name(self) -> str:
        return f"{self.type}-{self.number}"

    @property
    def text(self) -> str:
        size = _SIZES[self.type]
        return (f"Edition {self.edition} of {self.name} says what to do. " * size)[: size - 1] + "."

    @property
    def characters(self) -> int:
        return len(self.text) * (2 if self.type == "skills" else 1)

    @property
    def markdown(self) -> str:
        return f"---\nname: {self.name}\ndescription: {DESCRIPTION}\n---\n{self.text}"

    @property
    def skill_files(self) -> dict[str, str]:
        return {"SKILL.md": self.markdown, "notes.md": self.text}

    @property
    def put(self) -> Json:
        """The `content/put` request that stores it."""
        if self.type == "skills":
            return skill_put(self.name, DESCRIPTION, self.skill_files)
        field = "identity" if self.type == "agents" else "instructions"
        definition = {"description": DESCRIPTION, field: self.text}
        return {"type": self.type, "name": self.name, "definition": definition}


def items(counts: Mapping[str, int]) -> list[Item]:
    return [Item(type, number) for type, count in counts.items() for number in range(count)]
