"""The step that downloads what a developer's laptop would install."""

import io
import re
import zipfile

from apistash_cli.check.probe import Probe, require


def download(probe: Probe) -> None:
    script = probe.send("GET", f"/o/{probe.account}/install.sh").text
    [name] = re.findall(r"apistash-[\w.]+-py3-none-any\.whl", script)
    probe.send("GET", "/install/requirements.txt")
    wheel = io.BytesIO(probe.send("GET", f"/install/{name}").content)
    cause = "The gateway, or a proxy in front of it, changes binary replies."
    require(zipfile.is_zipfile(wheel), "The wheel arrived damaged.", cause)
