"""What a case is, and how a file of cases writes one."""

from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator
from pydantic_core import SchemaError

from apistash.models.base import Input, invalid
from apistash.models.definitions.patterns import matcher
from apistash.models.evaluation import MAX_CASES
from apistash.models.fields import NOT_BLANK, Matching, Text, characters, entries
from apistash_cli.clients.formats import File
from apistash_cli.system import project_file
from apistash_cli.system.state import short_id
from apistash_cli.text.names import is_safe_path

MAX_CHECKS = 50
# The kind of a check that another tool's file has, and that apistash does not know.
UNKNOWN = "unknown"


class Check(NamedTuple):
    kind: str
    value: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.value}"


class Case(NamedTuple):
    name: str
    prompt: str
    checks: tuple[Check, ...]
    # What its project starts with, by path.
    files: Mapping[str, File] = {}
    # For a Prompt.
    arguments: Mapping[str, str] = {}
    may_run: tuple[str, ...] = ()

    @property
    def task_id(self) -> str:
        """The same for two cases that ask the same of the model."""
        files = sorted((path, file.sha256) for path, file in self.files.items())
        return short_id(self.prompt.split(), files, sorted(self.arguments.items()))


def _in_project(path: str) -> str:
    if not is_safe_path(path := path.removeprefix("./").removesuffix("/")):
        raise invalid("must be a path inside the project, such as src/app.py")
    if path.lower() == project_file.NAME:
        raise invalid("would connect the project, and so bring in the live version")
    return path


def _compiles(pattern: str) -> str:
    try:
        matcher(pattern)
    except SchemaError as error:
        cause = str(error).splitlines()[-1].removeprefix("error: ").strip()
        raise invalid(f"is no regular expression that can be used: {cause}") from None
    return pattern


def _as_typed(value: object) -> object:
    """YAML reads `contains: 42` as a number."""
    return str(value) if type(value) is int else value


Words = Annotated[str, BeforeValidator(_as_typed), characters(4000), NOT_BLANK]
Pattern = Annotated[Words, AfterValidator(_compiles)]
ProjectPath = Annotated[str, characters(512), AfterValidator(_in_project)]
Prompt = Annotated[Text, NOT_BLANK]
# Each client writes this into a rule of its own, in which other characters have a meaning.
Program = Annotated[str, Matching(r"[\w./][\w./+-]{0,199}", "one program's name, such as npm")]


class CheckSpec(Input):
    contains: Words | None = None
    not_contains: Words | None = None
    regex: Pattern | None = None
    not_regex: Pattern | None = None
    file_exists: ProjectPath | None = None
    command: Words | None = None
    used: Words | None = None
    not_used: Words | None = None
    judge: Words | None = None

    @model_validator(mode="after")
    def _not_empty(self) -> Self:
        if not self.model_fields_set:
            raise invalid("must be a check, such as {contains: TEXT}")
        return self

    def as_checks(self) -> list[Check]:
        return [Check(*each) for each in self.model_dump(exclude_none=True).items()]


def _paths_or_texts(given: Any) -> Any:
    """A list names files beside the cases, and so reads as a mapping with no texts."""
    is_paths = isinstance(given, list) and all(isinstance(each, str) for each in given)
    return dict.fromkeys(given) if is_paths else given


Files = Annotated[
    dict[ProjectPath, Text | None], BeforeValidator(_paths_or_texts), Field(max_length=512)
]


class CaseSpec(Input):
    name: Words | None = None
    prompt: Prompt
    checks: Annotated[list[CheckSpec], entries(MAX_CHECKS), Field(min_length=1)]
    files: Files = {}
    arguments: dict[str, Annotated[Text, BeforeValidator(_as_typed)]] = {}
    may_run: Annotated[list[Program], entries(20)] = []


class CasesFile(Input):
    cases: Annotated[list[CaseSpec], entries(MAX_CASES), Field(min_length=1)]
