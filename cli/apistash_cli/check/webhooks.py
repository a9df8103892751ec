"""The step that has a webhook sent."""

from apistash.operations import ops
from apistash_cli.check.probe import Fault, Probe, require
from apistash_cli.remote import webhooks


def send_test(probe: Probe) -> None:
    """The receiver is the deployment itself, which refuses the request. That is answer enough."""
    receiver = webhooks.receiver(f"{probe.url}/healthz", probe.url)
    probe.admin(ops.webhooks.create(name="check", receiver=receiver, events=["comments"]))
    attempt = webhooks.tested(probe.admin, "check", probe.wait_seconds)
    probe.request_id = ""  # the request that read the result is not at fault
    if attempt is None:
        raise Fault(
            f"The test was not sent within {probe.wait_seconds:g} seconds.",
            "The function fails or could not start, or the mapping from the audit table's stream "
            "is not on yet. If its log is empty, look at the mapping, or pass a longer --wait.",
        )
    require(
        attempt["problem"].startswith("The receiver") or not attempt["problem"],
        f"The test stopped before its address was tried. {attempt['problem']}",
    )
