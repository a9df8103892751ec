"""The admin API's operations, each declared once."""

from functools import partial

from apistash.services.admin import audit
from apistash.services.api.impact import assess
from apistash.services.api.operation import Operation
from apistash.services.backup import dump, restore
from apistash.services.content import (
    approval,
    deletion,
    drift,
    folder_files,
    history,
    items,
    joins,
    outbound,
    suggestions,
    views,
)
from apistash.services.library import entries, own_list
from apistash.services.people import (
    accounts,
    connection_views,
    connections,
    explain,
    hand_over,
    members,
    scim,
    sign_in_settings,
    sign_ins,
    teams,
)
from apistash.services.review import evaluations, proposal_detail, proposal_views, proposals
from apistash.services.upkeep.sweep import sweep
from apistash.services.usage.items import get_usage, list_usage
from apistash.services.usage.keys import last_uses
from apistash.services.usage.overview import overview
from apistash.services.webhooks import settings as webhooks
from apistash.services.webhooks.views import get_webhook, list_webhooks

_read = partial(Operation, writes=False, during_restore=True)
_write = partial(Operation, writes=True, during_restore=False)
_back_up = partial(_read, during_restore=False, oldest_command="0.3.0")

OPERATIONS = {
    operation.name: operation
    for operation in (
        _read("whoami", accounts.whoami, "identify", "Say what this key is"),
        _read(
            "accounts/list",
            accounts.list_accounts,
            "read account",
            "List the accounts that this key administers",
        ),
        _read(
            "accounts/get", accounts.get_account, "read account", "Show an account's plan and usage"
        ),
        _write(
            "accounts/put",
            accounts.put_account,
            "change account",
            "Create an account, or set its plan",
        ),
        _write("accounts/delete", accounts.delete_account, "operate", "Delete an account"),
        _read("teams/list", teams.list_teams, "read people", "List teams"),
        _write("teams/put", teams.put_team, "change people", "Create a team if it is missing"),
        _write("teams/delete", teams.delete_team, "change people", "Delete a team"),
        _read("members/list", members.list_members, "read people", "List members"),
        _write(
            "members/suspend",
            members.suspend_member,
            "change people",
            "End all of a member's access, or give it back",
        ),
        _write("members/invite", sign_ins.invite, "own sign-ins", "Make a link that signs in once"),
        _write(
            "members/unbind",
            sign_ins.unbind,
            "change people",
            "Forget which of the provider's users a member is",
        ),
        _read(
            "sign_in/get",
            sign_in_settings.get_settings,
            "read sign-in settings",
            "Show the sign-in settings",
        ),
        _write(
            "sign_in/put",
            sign_in_settings.put_settings,
            "change account",
            "Replace the sign-in settings",
        ),
        _write(
            "sign_in/set_secret",
            sign_in_settings.set_client_secret,
            "change account",
            "Set the client secret for the provider",
        ),
        _read("scim/get", scim.get_scim, "read sign-in settings", "Show SCIM's token and groups"),
        _write("scim/set_token", scim.set_token, "change account", "Set or replace the SCIM token"),
        _write("scim/end_token", scim.end_token, "change account", "End the SCIM token"),
        _write(
            "scim/sync_teams",
            scim.sync_teams,
            "change people",
            "Make the mapped teams match the groups that SCIM sent",
        ),
        _read("sign_ins/list", sign_ins.list_sign_ins, "own sign-ins", "List sign-ins"),
        _write("sign_ins/end", sign_ins.end_sign_in, "own sign-ins", "End a sign-in"),
        _write(
            "members/hand_over",
            hand_over.hand_over,
            "change people",
            "Move a member's private content to a team, hidden or as proposals",
        ),
        _read("members/get", members.get_member, "read people", "Show a member"),
        _write(
            "members/put",
            members.put_member,
            "change people",
            "Add a member, or set a member's teams",
        ),
        _write(
            "members/update",
            members.update_member,
            "change people",
            "Have a member join or leave teams",
        ),
        _write("members/delete", members.delete_member, "change people", "Remove a member"),
        _read(
            "connections/list",
            connection_views.list_connections,
            "read connections",
            "List Connections",
        ),
        _read(
            "connections/get",
            connection_views.get_connection,
            "read connections",
            "Show a Connection",
        ),
        _write(
            "connections/create",
            connections.create_connection,
            "change connections",
            "Create a Connection",
        ),
        _write(
            "connections/update",
            connections.update_connection,
            "change connections",
            "Change a Connection",
        ),
        _write(
            "connections/rotate",
            connections.rotate_connection,
            "change connections",
            "Replace a Connection's key",
        ),
        _write(
            "connections/revoke",
            connections.revoke_connection,
            "change connections",
            "Delete a Connection and its keys",
        ),
        _read(
            "connections/explain",
            explain.explain,
            "read connections",
            "Show what a Connection gets, and why",
        ),
        _read("content/list", views.list_content, "read content", "List content of one type"),
        _read("content/get", views.get_content, "read content", "Show one version of an item"),
        _write(
            "content/put",
            items.put_content,
            "change content",
            "Create an item, or make a new version",
        ),
        _read("content/history", history.list_history, "read history", "List an item's versions"),
        _read("content/drift", drift.find_drift, "plan", "Say who changed what a file gave"),
        _read("content/diff", history.diff_content, "read history", "Compare two versions"),
        _write(
            "content/activate",
            items.activate_content,
            "change content",
            "Make a version the active one",
        ),
        _write(
            "content/rename",
            items.rename_content,
            "change content",
            "Rename an item within its space",
        ),
        _write(
            "content/expose", items.expose_content, "change content", "Expose an item, or hide it"
        ),
        _write(
            "content/set",
            items.set_content,
            "change content",
            "Make an item optional, or put it in the library",
        ),
        _read("library/search", entries.search, "ask", "Search all that one may ask for"),
        _read("library/get", entries.get, "ask", "Read an item that one may ask for"),
        _write("library/use", own_list.change, "ask", "Change one's own list of what to sync"),
        _read(
            "content/assignees",
            views.list_assignees,
            "read history",
            "List the Connections assigned an Agent",
        ),
        _write(
            "content/delete",
            deletion.delete_content,
            "change content",
            "Delete an item, or propose that",
            oldest_command="0.3.0",
        ),
        _read("content/deleted", deletion.list_deleted, "read history", "List deleted items"),
        _write(
            "content/undelete",
            deletion.undelete_content,
            "change content",
            "Bring a deleted item back",
        ),
        _write(
            "content/purge",
            deletion.purge_content,
            "change content",
            "Erase a deleted item at once",
        ),
        _write(
            "content/approve",
            approval.approve_content,
            "change content",
            "Approve a version that a management tool saved",
        ),
        _write(
            "content/reject",
            approval.reject_content,
            "change content",
            "Turn down a version that a management tool proposed",
        ),
        _read(
            "content/runnable",
            history.list_runnable,
            "read content",
            "List what in a version can run on a laptop",
        ),
        _read(
            "content/joined",
            joins.list_joined,
            "read history",
            "List an Agent's Rules, or a Rule's Agents",
        ),
        _read(
            "skills/missing",
            folder_files.find_missing,
            "change content",
            "Say which of a Skill's or Plugin's files are not stored yet",
        ),
        _write(
            "skills/stage",
            folder_files.stage_files,
            "change content",
            "Store files for a Skill's or Plugin's next version",
        ),
        _read(
            "skills/read",
            folder_files.read_files,
            "read content",
            "Read a Skill's or Plugin's files",
        ),
        _back_up(
            "backup/files", dump.read_files, "operate", "Read the files of a folder's versions"
        ),
        _write(
            "hosts/update",
            outbound.update_hosts,
            "change outbound",
            "Change the hosts that Custom Tools may call",
        ),
        _read(
            "secrets/list",
            outbound.list_secrets,
            "read outbound",
            "List secrets, without their values",
        ),
        _write(
            "secrets/set",
            outbound.set_secret,
            "change outbound",
            "Set a secret, and bind it to a host",
        ),
        _write("secrets/delete", outbound.delete_secret, "change outbound", "Delete a secret"),
        _read("review/get", proposals.get_review, "review", "List the spaces that have review"),
        _write(
            "review/set", proposals.set_review, "change account", "Say which spaces have review"
        ),
        _read("proposals/list", proposal_views.list_proposals, "propose", "List proposals"),
        _read(
            "proposals/get", proposal_detail.show_proposal, "propose", "Show a proposal, for review"
        ),
        _read(
            "proposals/start",
            suggestions.get_start,
            "propose",
            "Show what a proposal of yours would start from",
        ),
        _write(
            "proposals/create",
            suggestions.create_proposal,
            "propose",
            "Propose a change, or a new item",
        ),
        _write("proposals/comment", proposals.add_comment, "propose", "Comment on a proposal"),
        _write(
            "proposals/approve", proposals.approve, "review", "Approve one revision of a proposal"
        ),
        _write(
            "proposals/attach_evaluation",
            evaluations.attach,
            "review",
            "Attach an evaluation's result to a proposal",
        ),
        _write("proposals/reject", proposals.reject, "review", "Reject a proposal"),
        _write("proposals/withdraw", proposals.withdraw, "propose", "Withdraw one's own proposal"),
        _write(
            "proposals/update",
            proposals.update,
            "review",
            "Merge the active version into a proposal",
        ),
        _write(
            "proposals/publish", proposals.publish, "review", "Make a proposal the active version"
        ),
        _write("proposals/try", proposals.try_out, "review", "Start, widen or stop a trial"),
        _read("impact", assess, "propose", "Say what an operation would break"),
        _read("usage/list", list_usage, "read usage", "List each item's use"),
        _read("usage/get", get_usage, "read usage", "Show one item's use"),
        _read("usage/overview", overview, "read usage", "Sum up use, with advice"),
        _read("usage/connections", last_uses, "read usage", "List Connections' last use"),
        _read("webhooks/list", list_webhooks, "webhooks", "List webhooks"),
        _read("webhooks/get", get_webhook, "webhooks", "Show a webhook, with its failures"),
        _write("webhooks/create", webhooks.create_webhook, "webhooks", "Add a webhook"),
        _write("webhooks/update", webhooks.update_webhook, "webhooks", "Change a webhook"),
        _write("webhooks/test", webhooks.send_test, "webhooks", "Send a webhook a test"),
        _write("webhooks/delete", webhooks.delete_webhook, "webhooks", "Delete a webhook"),
        _read("audit/list", audit.list_audit, "read audit", "List audit entries"),
        _write(
            "sweep",
            sweep,
            "sweep",
            "Go on removing what deletions left behind, and migrating",
            during_restore=True,
        ),
        _write(
            "operator/rotate",
            accounts.rotate_operator_key,
            "operate",
            "Replace the operator key",
            during_restore=True,
        ),
        _back_up("backup/read", dump.read_section, "operate", "Read a page of records"),
        _back_up("backup/versions", dump.read_versions, "operate", "Read versions and their texts"),
        _write(
            "restore/begin",
            restore.begin_restore,
            "operate",
            "Begin or resume a restore",
            during_restore=True,
        ),
        _write(
            "restore/write",
            restore.write_entries,
            "operate",
            "Restore some entries",
            during_restore=True,
        ),
        _write(
            "restore/finish",
            restore.finish_restore,
            "operate",
            "Finish a restore",
            during_restore=True,
        ),
        _write(
            "restore/abandon",
            restore.abandon_restore,
            "operate",
            "Give up an unfinished restore",
            during_restore=True,
        ),
    )
}
