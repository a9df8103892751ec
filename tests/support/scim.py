"""A provider's SCIM client, and an account that has given it a token."""

from apistash.models.keys import hash_key, new_key

USER = "urn:ietf:params:scim:schemas:core:2.0:User"
GROUP = "urn:ietf:params:scim:schemas:core:2.0:Group"
PATCH = "urn:ietf:params:scim:api:messages:2.0:PatchOp"
DEV = "dev@example.com"


class Scim:
    def __init__(self, world, token=None, account="example"):
        self.world, self.token, self.base = world, token or new_key(), f"/o/{account}/scim/v2"
        if token is None:
            world.admin("scim/set_token", account=account, key_hash=hash_key(self.token))

    def send(self, method, path, body=None, status=200, **params):
        headers = {"authorization": f"Bearer {self.token}", "content-type": "application/scim+json"}
        content = {"content": body} if isinstance(body, bytes) else {"json": body}
        answer = self.world.http.request(
            method, self.base + path, headers=headers, params=params, **content
        )
        assert answer.status_code == status, answer.text
        if status == 204:
            return None
        assert answer.headers["content-type"] == "application/scim+json"
        return answer.json()

    def get(self, path, status=200, **params):
        return self.send("GET", path, status=status, **params)

    def found(self, kind, filter, **params):
        return self.get(f"/{kind}", filter=filter, **params)["Resources"]

    def user(self, name, /, status=201, **attributes):
        """Makes a User. Returns its path, or the error."""
        made = self.send(
            "POST", "/Users", {"schemas": [USER], "userName": name} | attributes, status
        )
        return f"/Users/{made['id']}" if status == 201 else made

    def group(self, name, *users, status=201, **attributes):
        body = {"schemas": [GROUP], "displayName": name, "members": values(*users)} | attributes
        made = self.send("POST", "/Groups", body, status)
        return f"/Groups/{made['id']}" if status == 201 else made

    def patch(self, path, *operations, status=None):
        status = status or (204 if path.startswith("/Groups") else 200)
        return self.send("PATCH", path, {"schemas": [PATCH], "Operations": operations}, status)

    def members(self, group):
        return {f"/Users/{each['value']}" for each in self.get(group).get("members", ())}

    def map(self, **groups):
        settings = {"issuer": "https://login.example.com", "client_id": "x", "groups": groups}
        self.world.admin("sign_in/put", sign_in=settings)

    def member(self, user=DEV):
        return self.world.admin("members/get", user=user)


def id_in(path):
    return path.rpartition("/")[2]


def values(*users):
    return [{"value": id_in(user)} for user in users]


def op(op, path=None, value=None):
    given = {"op": op, "path": path, "value": value}
    return {name: each for name, each in given.items() if each is not None}


def works(world, key):
    status = world.post("/v1/bootstrap", key, {"primary_agent": True}).status_code
    assert status in (200, 401)
    return status == 200
