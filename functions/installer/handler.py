"""/install.sh, /install.ps1 and the wheel that they install. Its role can read nothing."""

from apistash.transport.gateway import Event
from apistash.transport.runtime import Runtime
from apistash_installer.door import installer_door

runtime = Runtime("installer")


def handler(event: Event, context: object) -> Event:
    return runtime.handle(event, context, installer_door)
