"""A person of each provider's shape signs in, keeps their teams, and is out once disabled there."""

import pytest

from tests.support.company import company_of
from tests.support.provider_shapes import ANN, GROUP_IDS, SHAPES, TENANT
from tests.support.scim import Scim
from tests.support.signing_in import Browser, error_of

pytestmark = pytest.mark.thorough


def over(wanted=lambda shape: True):
    names = [name for name, shape in SHAPES.items() if wanted(shape)]
    return pytest.mark.parametrize("company", names, indirect=True)


def only(name):
    return pytest.mark.parametrize("company", [name], indirect=True)


@pytest.fixture
def company(request, world, tmp_path, monkeypatch):
    with company_of(world, SHAPES[request.param], tmp_path, monkeypatch) as company:
        yield company


@over()
def test_a_person_keeps_their_teams_and_is_out_within_a_day_of_being_disabled(
    world, company, later
):
    company.set_up()
    if company.shape.needs_scim:
        company.shape.scim(Scim(world))
    if not company.shape.groups_claim:
        world.admin("members/put", user=ANN, teams=["web"])
    laptop = company.laptop()
    assert (laptop.works(), company.teams()) == (True, ["web"])
    for _ in range(2):
        later(days=3)
        assert laptop.refresh().status_code == 200
        assert (laptop.works(), company.teams()) == (True, ["web"])

    company.disabled = True  # just after it was last asked, which is the worst moment
    hours = 0
    while laptop.refresh().status_code == 200 and hours < 24:
        later(hours=1)
        hours += 1
    assert hours < 24
    assert (laptop.works(), error_of(laptop.refresh())) == (False, "invalid_grant")


@over(lambda shape: shape.groups_claim and not shape.needs_scim)
def test_teams_follow_the_provider_with_no_new_sign_in_even_out_of_the_last_group(company, later):
    company.set_up()
    laptop = company.laptop()
    for groups, teams in ((["Data"], ["data"]), ([], [])):
        company.put_in(*groups)
        later(days=1)
        assert (laptop.refresh().status_code, company.teams()) == (200, teams)


@over(lambda shape: shape.scim)
def test_a_team_that_scim_gave_by_name_outlasts_signing_in_until_scim_deactivates(world, company):
    company.set_up(named=str)
    deactivate = company.shape.scim(Scim(world))
    assert company.teams() == ["web"]
    for groups in (["Web"], []):
        company.put_in(*groups)
        laptop = company.laptop()
        assert (laptop.works(), company.teams()) == (True, ["web"])
    deactivate()
    assert not laptop.works()


@only("entra")
def test_a_group_is_the_same_by_its_name_and_by_its_id(world, company):
    company.set_up(named=str)
    Scim(world).group("Data", externalId=GROUP_IDS["Data"])
    company.put_in("Data")
    company.laptop()
    assert company.teams() == ["data"]


@only("entra")
@pytest.mark.parametrize("overage", [{"_claim_names": {"groups": "src1"}}, {"hasgroups": True}])
def test_a_list_of_groups_that_was_too_long_changes_nothing(company, overage):
    company.set_up()
    company.laptop()
    company.put_in()
    company.changed |= overage
    company.laptop()
    assert company.teams() == ["web"]
    company.put_in()
    company.laptop()
    assert company.teams() == []


@over(lambda shape: shape.settings)
def test_by_default_an_unverified_address_claims_nobody_and_the_page_names_the_way(world, company):
    company.set_up()
    company.configure(world, domains=["acme.example"])
    world.admin("members/put", user=ANN)
    page = company.visit(Browser(world))
    assert (page.status_code, "trust_email" in page.text) == (403, True)


@only("entra, no mailbox")
def test_a_login_name_claims_only_a_member_that_scim_made_and_never_for_a_guest(world, company):
    company.set_up(trust_email=True)
    world.admin("members/put", user=ANN)
    assert company.visit(Browser(world)).status_code == 403
    Scim(world).user(ANN)
    company.changed["idp"] = "https://sts.windows.net/99999999-0000-4000-8000-123456789abc/"
    assert company.visit(Browser(world)).status_code == 403
    company.changed["idp"] = f"https://sts.windows.net/{TENANT}/"
    assert company.visit(Browser(world)).status_code == 303


@over(lambda shape: not shape.settings and not shape.needs_scim)
def test_check_passes_the_documented_recipe(world, company):
    company.set_up()
    company.redirect_uris.append("http://localhost/o/example/callback")
    findings = world.post("/o/example/check", None, {}).json()["findings"]
    results = {each["check"]: each["result"] for each in findings if each["check"] != "settings"}
    assert results == dict.fromkeys(("issuer", "keys", "client", "redirect", "renewal"), "ok")


@only("keycloak")
def test_a_person_who_may_have_no_offline_token_signs_in_for_a_day(company, later):
    company.set_up()
    company.offline_allowed = False
    laptop = company.laptop()
    later(hours=23)
    assert laptop.refresh().status_code == 200
    later(hours=1)
    assert (laptop.works(), laptop.refresh().status_code) == (False, 400)
