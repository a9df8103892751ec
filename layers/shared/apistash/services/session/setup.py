"""`setup`: the instruction that makes an agent call `bootstrap`, and where a client keeps it."""

from pydantic import Field

from apistash.clients.names import INSTRUCTION_FILES, Client
from apistash.models.base import Input, Result
from apistash.services.call import Call
from apistash.services.declaration import Tool
from apistash.services.session import guidance


class SetupArguments(Input):
    client: Client | None = Field(default=None, description="The client to set up.")


class SetupResult(Result):
    instruction: str = Field(description="The block to add, between stable markers.")
    file: str = Field(description="Where the client keeps persistent instructions.")


def setup(call: Call, arguments: SetupArguments) -> SetupResult:
    call.caller()
    return SetupResult(instruction=guidance.SETUP_BLOCK, file=INSTRUCTION_FILES[arguments.client])


SETUP = Tool(
    name="setup",
    title="Get the start-up instruction",
    description=guidance.SETUP,
    arguments=SetupArguments,
    result=SetupResult,
    run=setup,
    governed=False,
)
