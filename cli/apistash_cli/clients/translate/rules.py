"""A Rule as a client's rule file. `Formats.applies` says whether that is exact."""

from apistash import Json
from apistash_cli.clients.formats import File, Formats, Item, Written
from apistash_cli.clients.translate.settings import Kept

# How a Rule says that its client let the model choose it, or left it to the person.
BY_DESCRIPTION = "The task fits this description: "
ON_REQUEST = "The user asks for the rule '"


def write(client: Formats, item: Item) -> Written:
    if not client.has_rules(item.place):
        return Written({}, lost=(f"{client.title} has no rule files, so it is left out",))
    rule, kept = item.definition, Kept(client, item)
    scope, condition, body = rule.get("globs", []), rule.get("load_when"), rule["instructions"]
    fields: Json = {"description": rule["description"]} if rule.get("description") else {}
    settings = kept.accepted()
    lost, unenforced = kept.lost(settings), kept.unenforced(settings)
    if roles := rule.get("agents"):
        unenforced += (f"it will apply beside every role, and not only {', '.join(roles)}",)
    if scope and not client.holds_globs(scope):
        unenforced += (f"{client.title} may not honour a glob that has a ! or a space",)
    if condition and scope:
        if item.place == "export":  # a sync tells the model of the condition in another way
            lost += ("its load_when is left out, so only its globs load it",)
    elif condition and not client.rules_wait:
        body = f"> Applies when: {' '.join(condition.split())}\n\n{body}"
    elif condition and (fields or not condition.startswith(ON_REQUEST)):
        fields = {"description": condition.removeprefix(BY_DESCRIPTION)}
    path = client.rule_file.format(item.name)
    text = client.rule_text(fields | settings, scope, not (scope or condition), body)
    return Written({path: File.of(text)}, (path,), item.name, lost=lost, unenforced=unenforced)
