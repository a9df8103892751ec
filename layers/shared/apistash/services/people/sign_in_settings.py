"""An account's sign-in settings, and its secret at the provider."""

from typing import Any

from apistash.models.errors import Refusal
from apistash.models.records import core as r
from apistash.models.records.sign_in import CLIENT_SECRET, RegisteredClient, Role, Settings
from apistash.models.sign_in_spec import SignInSpec
from apistash.services.admin import models
from apistash.services.admin.secret_values import trash_of
from apistash.services.admin.session import AdminSession, teams_named
from apistash.services.content import outbound
from apistash.services.people import references
from apistash.services.people.models import sign_in as m
from apistash.store import sign_ins

MAX_BYTES = 200_000
# The template lets the auth function read only the parameters whose names start with this.
SECRET_ID_PREFIX = "sign-in-"


def get_settings(session: AdminSession, _: models.InAccount) -> m.SignInView:
    settings, secret = _stored(session)
    lists, agents = session.store.lists, [role.agent for role in settings.roles]
    teams = {team.space.id for team in lists.teams(session.account_id)}
    spaces = lists.existing(agent.space for agent in agents)
    found = lists.pointers_to(session.account_id, (a.id for a in agents if a.space.id in spaces))
    named = [*settings.teams, *(role.team for role in settings.roles if role.team)]
    dangling = {team.label for team in named if team.id not in teams}
    dangling |= {g.space for g in settings.grants if g.team_id and g.team_id not in teams}
    dangling |= {f"{agent.space.label}/{agent.name}" for agent in agents if agent.id not in found}
    return m.SignInView(
        sign_in=_as_written(settings, {id: pointer.name for id, pointer in found.items()}),
        has_secret=secret is not None and secret.host == settings.provider,
        dangling=sorted(dangling),
    )


def put_settings(session: AdminSession, request: m.PutSignIn) -> models.Changed:
    session.require_organization("members to sign in")
    old, secret = _stored(session)
    new = _by_id(session, request.sign_in).but(id=old.id, revision=old.revision)
    if new.as_bytes() == old.as_bytes():
        return models.Changed(changed=False)
    if len(new.as_bytes()) > MAX_BYTES:
        raise Refusal("limit_exceeded", f"The settings are over the limit of {MAX_BYTES:,} bytes.")
    author, id = session.author, r.new_id()
    transaction, header = author.begin(), author.header_of(author.account.tenant.space)
    transaction.put(new.but(id=id), header.but(sign_in=id), author.account.but(sign_in=id))
    if secret and secret.host != new.provider:
        transaction.delete(secret)
        transaction.put(trash_of(secret.account, secret.id))
    details = request.sign_in.model_dump(mode="json", exclude_defaults=True)
    author.commit(transaction, "account.sign_in", request.account, **details)
    return models.Changed(changed=True)


def set_client_secret(session: AdminSession, request: m.SetClientSecret) -> models.Changed:
    settings, old = _stored(session)
    if not settings.issuer:
        raise Refusal("invalid_params", "Set sign_in's issuer and client_id first.")
    id = SECRET_ID_PREFIX + r.new_id()
    return outbound.keep_secret(session, old, CLIENT_SECRET, id, settings.provider, request.value)


def _stored(session: AdminSession) -> tuple[Settings, r.Secret | None]:
    tenant = session.author.account.tenant
    return session.store.read(
        lambda s: (sign_ins.settings(s, tenant), s.secret(tenant.id, CLIENT_SECRET))
    )


def _by_id(session: AdminSession, spec: SignInSpec) -> Settings:
    """Replaces each name by a reference to what has it now."""
    mapped = sorted(set(spec.groups.values()))
    names = [*mapped, *(role.team for role in spec.assignments if role.team)]
    teams = {team.name: team for team in teams_named(session, names)}
    return Settings(
        account=session.account_id,
        issuer=spec.issuer or "",
        client_id=spec.client_id or "",
        domains=spec.domains,
        trust_email=spec.trust_email,
        groups={group: mapped.index(spec.groups[group]) for group in sorted(spec.groups)},
        teams=[teams[name] for name in mapped],
        groups_claim=spec.groups_claim or "",
        scopes=spec.scopes,
        capabilities=spec.connection.capabilities,
        tools=spec.connection.tools,
        grants=references.grants_by_id(session, spec.connection.grants),
        calls_per_minute=spec.connection.calls_per_minute,
        roles=[
            Role(
                team=teams.get(a.team or ""),
                agent=references.assignment_by_id(session, a.agent).but(default=a.default),
            )
            for a in spec.assignments
        ],
        clients=[RegisteredClient(**dict(client)) for client in spec.clients],
    )


def _as_written(settings: Settings, agent_names: dict[str, str]) -> dict[str, Any]:
    def role(each: Role) -> dict[str, Any]:
        name = agent_names.get(each.agent.id, each.agent.name)
        team = {"team": each.team.name} if each.team else {}
        default = {"default": True} if each.agent.default else {}
        return team | {"agent": {"space": each.agent.space.label, "name": name}} | default

    plain = settings.model_dump(include={"issuer", "client_id", "groups_claim"})
    return {name: value for name, value in plain.items() if value} | {
        **settings.model_dump(include={"domains", "trust_email", "scopes", "clients"}),
        "groups": {group: settings.teams[at].name for group, at in settings.groups.items()},
        "connection": {
            **settings.model_dump(
                include={"capabilities", "tools", "calls_per_minute"}, exclude_none=True
            ),
            "grants": [grant.model_dump(exclude={"team_id"}) for grant in settings.grants],
        },
        "assignments": list(map(role, settings.roles)),
    }
