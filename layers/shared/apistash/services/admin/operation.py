"""What an admin operation declares about itself."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, get_type_hints

from apistash.access import permissions
from apistash.access.permissions import Needs, Permission
from apistash.access.principals import Principal
from apistash.models.base import Input, Model
from apistash.services.admin.session import AdminSession

Run = Callable[[AdminSession, Any], Model]

BROADEST: dict[Needs, Permission] = {
    "any key": "identify",
    "member": "read account",
    "admin": "change account",
    "operator": "operate",
}


@dataclass(frozen=True)
class Operation:
    name: str
    run: Run
    summary: str
    writes: bool = False
    needs: Needs = "admin"
    # Left out, it is the broadest one that `needs` has.
    permission: Permission | None = None
    # Whether it runs while a restore is unfinished.
    during_restore: bool = True

    def authorize(self, principal: Principal) -> None:
        to = self.summary[0].lower() + self.summary[1:]
        permissions.require(principal, self.permission or BROADEST[self.needs], to)

    @property
    def request(self) -> type[Input]:
        model: type[Input] = list(get_type_hints(self.run).values())[1]
        return model

    @property
    def response(self) -> type[Model]:
        model: type[Model] = get_type_hints(self.run)["return"]
        return model


def declare(
    name: str, run: Run, permission: Permission, summary: str, *, writes: bool, during_restore: bool
) -> Operation:
    needs = permissions.needs(permission)
    return Operation(name, run, summary, writes, needs, permission, during_restore)
