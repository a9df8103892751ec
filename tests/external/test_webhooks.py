"""Webhooks on ministack: its stream, the function's role, and its invocation of itself."""

import time

from tests.support.webhooks import receiving


def test_an_event_goes_from_the_stream_to_the_guard_and_waits_for_its_retry(deployment, tmp_path):
    user = "dev@example.com"
    deployment.admin("members/update", user=user, maintains=["engineering"])
    deployment.connect("ann", user=user, follow_teams=True, member_rights=True)
    owners = ("ann", "administrator")
    with receiving(tmp_path) as receiver, deployment.sending_webhooks():
        for owner in owners:
            receiver.add(deployment, owner, by=owner)
        deployment.put("new", "team:engineering")
        deadline = time.monotonic() + 120
        while not all(each["retry_at"] for each in deployment.admin("webhooks/list")["items"]):
            assert time.monotonic() < deadline
            time.sleep(0.5)
    for owner in owners:
        seen = deployment.admin("webhooks/get", name=owner)
        assert (seen["waiting"], seen["failures"][0]["type"]) == (1, "agent.create")
        assert seen["problem"] == "The receiver is not on the public internet."
        deployment.admin("webhooks/delete", name=owner)
    assert receiver.server.seen == []
