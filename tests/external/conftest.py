from pathlib import Path

import pytest

from tests.support.loopback import package_index
from tests.support.ministack import Deployment, ministack
from tests.support.sam import sam
from tests.support.world import examples


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.path.is_relative_to(Path(__file__).parent):
            item.add_marker(pytest.mark.external)
            item.add_marker(pytest.mark.xdist_group("external"))


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    """The folder that `sam build` wrote."""
    folder = tmp_path_factory.mktemp("build")
    with package_index():
        sam("build", "--parallel", "--build-dir", folder)
    return folder


@pytest.fixture(scope="session")
def deployed(build, tmp_path_factory):
    folder = tmp_path_factory.mktemp("ministack")
    with ministack(folder) as port:
        yield Deployment(build, port, folder)


@pytest.fixture(scope="session")
def shared_cache(tmp_path_factory):
    """Copilot CLI unpacks itself into the cache, which takes seconds."""
    return {"XDG_CACHE_HOME": str(tmp_path_factory.mktemp("cache"))}


@pytest.fixture
def empty_deployment(deployed):
    """The stack on ministack, with no accounts."""
    return deployed.reset()


@pytest.fixture
def deployment(deployed):
    """The stack on ministack, with the contract's two example accounts."""
    return deployed.reset(*examples())
