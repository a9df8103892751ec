import json

import pytest

from tests.delivery.conftest import desk as bare_desk  # noqa: F401


@pytest.fixture
def desk(bare_desk):  # noqa: F811
    """A connected project of somebody in engineering, with `ask` to edit its file."""
    bare_desk.run("connect", "claude-code")

    def ask(**settings):
        file = bare_desk.project / ".apistash.json"
        file.write_text(json.dumps(json.loads(file.read_text()) | settings))

    bare_desk.ask = ask
    return bare_desk
