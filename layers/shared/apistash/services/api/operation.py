"""What an admin operation declares about itself."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, get_type_hints

from apistash.access import permissions
from apistash.access.permissions import Needs, Permission
from apistash.access.principals import Principal
from apistash.models.base import Input, Model
from apistash.services.admin.session import AdminSession

Run = Callable[[AdminSession, Any], Model]


@dataclass(frozen=True)
class Operation:
    name: str
    run: Run
    permission: Permission
    summary: str
    writes: bool
    # Whether it runs while a restore is unfinished.
    during_restore: bool
    # An earlier version of the command would misread its answer, and is told to update.
    oldest_command: str = "0"

    def authorize(self, principal: Principal) -> None:
        to = self.summary[0].lower() + self.summary[1:]
        permissions.require(principal, self.permission, to)

    @property
    def needs(self) -> Needs:
        return permissions.needs(self.permission)

    @cached_property
    def request(self) -> type[Input]:
        model: type[Input] = list(get_type_hints(self.run).values())[1]
        return model

    @property
    def response(self) -> type[Model]:
        model: type[Model] = get_type_hints(self.run)["return"]
        return model
