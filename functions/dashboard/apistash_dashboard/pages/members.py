"""An organization's members: their teams, rights and sign-ins, and what is done when they leave."""

from apistash import Json
from apistash.models.addresses import pasted_address
from apistash.models.errors import bad_field
from apistash.operations import ops
from apistash.services.people.models.accounts import MemberView
from apistash.transport.web import origin_of
from apistash_dashboard.editor import choices, merge
from apistash_dashboard.pages import devices, hand_over, sign_ins
from apistash_dashboard.web.browser import Reply
from apistash_dashboard.web.forms import Form
from apistash_dashboard.web.pager import listed
from apistash_dashboard.web.submit import write
from apistash_dashboard.web.visit import Page, Visit


def _list(visit: Visit) -> Reply:
    search, team = visit.query["search"].strip(), visit.query["team"] or None
    page = listed(visit, ops.members.list(query=search, team=team))
    return visit.show("members", page=page, teams=choices.teams(visit))


def _add(visit: Visit) -> Reply:
    user = pasted_address(visit.form["user"])
    return write(
        visit, ops.members.update(user=user, id=""), "created", visit.url("member", user=user)
    )


def _opened(visit: Visit) -> Json:
    return {"user": visit.query["user"], **visit.form.given("id")}


def _show(visit: Visit) -> Reply:
    member = visit.ask(ops.members.get(**_opened(visit)))
    opened = {"was_in": member.teams, "base": merge.as_base(_rights(member))}
    return visit.show(
        "member",
        member=member,
        form=visit.refused("save") or Form.of({"teams": member.teams} | _rights(member) | opened),
        teams=choices.teams(visit),
        connections=listed(visit, ops.connections.list(user=member.user)),
        sign_ins=list(visit.every(ops.sign_ins.list(user=member.user))),
        devices=devices.by_sign_in(visit, member.user),
        private=hand_over.private_items(visit, member.user),
        has_provider="issuer" in visit.ask(ops.sign_in.get()).sign_in,
        origin=origin_of(visit.request),
    )


def _rights(member: MemberView) -> Json:
    return {"maintains": sorted(member.maintains), "admin": member.admin}


def _save(visit: Visit) -> Reply:
    """Sends only what was ticked or unticked, so that it undoes nobody else's change."""
    form, member = visit.form, visit.ask(ops.members.get(**_opened(visit)))
    old, new = set(form.all("was_in")), set(form.all("teams"))
    ours, theirs = (
        {"maintains": sorted(form.all("maintains")), "admin": "admin" in form},
        _rights(member),
    )
    rights = merge.settings(visit, ours, theirs, ["maintains"])
    changes = {name: value for name, value in rights.items() if value != theirs[name]}
    possible = {"organization", *member.maintains, *member.teams, *new}
    if outside := set(changes.get("maintains", ())) - possible:
        raise bad_field(f"tick {min(outside)} under Teams too", "maintains")
    return write(
        visit,
        ops.members.update(
            **_opened(visit),
            join=sorted(new - old),
            leave=sorted((old - new) & set(member.teams)),
            **changes,
        ),
        "saved",
    )


def _suspend(visit: Visit) -> Reply:
    suspended = visit.form["do"] == "suspend"
    return write(
        visit,
        ops.members.suspend(**_opened(visit), suspended=suspended),
        "suspended" if suspended else "resumed",
    )


def _remove(visit: Visit) -> Reply:
    return write(
        visit,
        ops.members.delete(**_opened(visit), with_content="with_content" in visit.form),
        "deleted",
        visit.url("members"),
    )


LIST = Page(_list, add=_add)
ONE = Page(
    _show,
    save=_save,
    suspend=_suspend,
    resume=_suspend,
    hand_over=hand_over.hand_over,
    invite=sign_ins.invite,
    end=sign_ins.end,
    remove=_remove,
)
