"""`setup`: the instruction that makes an agent call `bootstrap`, and where a client keeps it."""

from typing import TYPE_CHECKING, Literal

from pydantic import Field

from apistash.clients.configs import CLIENTS, USUAL_INSTRUCTION_FILE
from apistash.models.base import Input, Result
from apistash.services.call import Call
from apistash.services.declaration import Tool
from apistash.services.session import guidance

if TYPE_CHECKING:
    Client = str
else:
    Client = Literal[*CLIENTS]


class SetupArguments(Input):
    client: Client | None = Field(default=None, description="The client to set up.")


class SetupResult(Result):
    instruction: str = Field(description="The block to add, between stable markers.")
    file: str = Field(description="Where the client keeps persistent instructions.")


def setup(call: Call, arguments: SetupArguments) -> SetupResult:
    call.caller()
    file = (
        CLIENTS[arguments.client].instruction_file if arguments.client else USUAL_INSTRUCTION_FILE
    )
    return SetupResult(instruction=guidance.SETUP_BLOCK, file=file)


SETUP = Tool(
    name="setup",
    title="Get the start-up instruction",
    description=guidance.SETUP,
    arguments=SetupArguments,
    result=SetupResult,
    run=setup,
    governed=False,
)
