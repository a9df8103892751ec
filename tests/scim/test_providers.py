"""The requests that Okta's and Entra ID's documentation says they send."""

import pytest

from tests.support.scim import DEV, GROUP, USER, id_in, op, values, works

ENTERPRISE = "urn:ietf:params:scim:schemas:extension:enterprise:2.0:User"


@pytest.mark.thorough
def test_okta_links_updates_and_deactivates_a_member(world, scim, key):
    assert scim.found("Users", 'userName eq "new@acme.local"', startIndex=1, count=100) == []
    [user] = scim.found("Users", 'userName eq "Dev@Example.com"', startIndex=1, count=100)
    path = f"/Users/{user['id']}"
    # It sends back what it read, with its own attributes and a placeholder for a password.
    user |= {"name": {"givenName": "Dee", "middleName": ""}, "groups": [], "password": "x7q1pw"}
    assert scim.send("PUT", path, user)["name"] == {"givenName": "Dee"}
    assert "Dee" in str(world.items())
    assert "x7q1pw" not in str(world.items())
    assert works(world, key)
    assert scim.patch(path, op("replace", value={"active": False}))["active"] is False
    assert not works(world, key)
    scim.patch(path, op("replace", value={"active": True}))
    assert works(world, key)
    scim.send("PUT", path, user | {"active": False})
    assert not works(world, key)
    assert [e["action"] for e in world.audit() if e["actor"] == "(scim)"] == [
        f"member.{verb}" for verb in ("deactivate", "reactivate", "deactivate", "update")
    ]


@pytest.mark.thorough
def test_okta_pushes_a_group(scim):
    scim.map(Web="engineering")
    emails = [{"primary": True, "value": "ann@acme.local", "type": "work"}]
    ann = scim.user("ann@acme.local", emails=emails, locale="en-US", groups=[], password="p")
    bob, group = scim.user("bob@acme.local"), scim.group("Web")
    shown = [{"value": id_in(ann), "display": "ann@acme.local"}]
    scim.patch(group, op("replace", value={"id": id_in(group), "displayName": "Web"}))
    scim.patch(group, op("add", "members", shown))
    assert scim.member("ann@acme.local")["teams"] == ["engineering"]
    leave = op("remove", f'members[value eq "{id_in(ann)}"]')
    scim.patch(group, leave, op("add", "members", values(bob)))
    assert (scim.members(group), scim.member("ann@acme.local")["teams"]) == ({bob}, [])
    scim.send("PUT", group, {"schemas": [GROUP], "displayName": "Web", "members": shown})
    assert (scim.members(group), scim.member("bob@acme.local")["teams"]) == ({ann}, [])
    scim.patch(group, op("replace", "members", values(bob)))
    assert scim.members(group) == {bob}
    scim.send("DELETE", group, status=204)
    assert scim.member("bob@acme.local")["teams"] == []
    scim.get(group, 404)


def test_entra_makes_finds_changes_and_disables_a_user(scim):
    work = 'emails[type eq "work"].value'
    path = scim.user(
        "Ann_7",
        schemas=[USER, ENTERPRISE],
        externalId="ann",
        active=True,
        emails=[{"primary": True, "type": "work", "value": "Ann@Acme.example"}],
        meta={"resourceType": "User"},
        roles=[],
        **{ENTERPRISE: {"department": "Web"}},
    )
    for filter in ('userName eq "Ann_7"', 'externalId eq "ann"', f'{work} eq "ann@acme.example"'):
        assert [each["userName"] for each in scim.found("Users", filter)] == ["Ann_7"]
    scim.patch(
        path,
        op("Replace", "name.familyName", "Lee"),
        op("Add", "nickName", "An"),
        op("Add", 'phoneNumbers[type eq "work"].value', "555"),
        op("Replace", f"{ENTERPRISE}:employeeNumber", "7"),
        op("replace", value={"name.givenName": "Ann", f"{ENTERPRISE}:department": "Ops"}),
    )
    assert scim.get(path)["name"] == {"familyName": "Lee", "givenName": "Ann"}
    for said, off in (("False", True), ("True", False), (False, True)):
        assert scim.patch(path, op("Replace", "active", said))["active"] is not off
        assert scim.member("ann@acme.example")["deactivated"] is off
    assert len(scim.found("Users", 'userName eq "ann_7" and active eq false')) == 1
    bare = scim.user("bob@acme.example")
    added = scim.patch(bare, op("Add", work, "bob@acme.example"))
    assert added["emails"] == [{"type": "work", "value": "bob@acme.example"}]


def test_entra_adds_and_removes_members_by_value(scim):
    scim.map(**{"8aa1-c3": "engineering"})
    ann, bob = scim.user("ann@acme.example"), scim.user("bob@acme.example")
    own = "http://schemas.microsoft.com/2006/11/ResourceManagement/ADSCIM/2.0/Group"
    group = scim.group("Web", schemas=[GROUP, own], externalId="8aa1-c3", meta={})
    scim.patch(group, op("Add", "members", [{"$ref": None} | each for each in values(ann, bob)]))
    scim.patch(group, op("Remove", "members", [{"$ref": None, "value": id_in(ann)}]))
    scim.patch(group, op("Replace", "displayName", "Site"))
    assert scim.members(group) == {bob}
    assert [scim.member(f"{n}@acme.example")["teams"] for n in ("ann", "bob")] == [
        [],
        ["engineering"],
    ]
    [found] = scim.found("Groups", 'displayName eq "Site"', excludedAttributes="members")
    assert "members" not in found
    for user, count in ((ann, 0), (bob, 1)):
        filter = f'id eq "{found["id"]}" and members eq "{id_in(user)}"'
        assert len(scim.found("Groups", filter, excludedAttributes="members")) == count
    assert scim.member(DEV)["teams"] == ["engineering", "legal"]


def test_a_filter_on_a_standard_attribute_that_is_not_kept_matches_nothing(scim):
    for filter in (
        'manager eq "a"',
        f'{ENTERPRISE}:manager.value eq "a"',
        f'{ENTERPRISE}:employeeNumber eq "7"',
        "title pr",
        'name.middleName eq "a"',
        'phoneNumbers[type eq "work"].value eq "555"',
    ):
        assert scim.found("Users", filter) == []
        assert len(scim.found("Users", f'{filter} or userName eq "{DEV}"')) == 1
    assert scim.found("Groups", 'members.display eq "a"') == []
    assert scim.get("/Users", 400, filter='not (shoeSize eq "9")')["scimType"] == "invalidFilter"
