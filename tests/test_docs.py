"""The docs' links lead somewhere, and their examples run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from apistash_cli.files.read import native
from scripts import operation_types, reference

ROOT = Path(__file__).parents[1]
PARTS = ("cli", "layers", "functions", "tests/clients", "tests/trust")
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    found = re.findall(rf"(?ms)^(`{{3,}}){language}\n(.*?)^\1$", (ROOT / "docs" / page).read_text())
    return [text for _, text in found]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    assert page.name in ("README.md", *re.findall(r"docs/([\w-]+\.md)", PAGES[0].read_text()))
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_file_that_the_architecture_names_exists():
    named = re.findall(r"`([\w/]+(?:\.py|/))`", (ROOT / "docs/architecture.md").read_text())
    files = [path for part in PARTS for path in (ROOT / part).rglob("*.*")]
    files += (
        path for each in ("tests/*.py", "tests/*/*.py", "events/*") for path in ROOT.glob(each)
    )
    there = "".join(f"{path.as_posix()}\n" for path in files)
    assert len(named) > 80
    assert [name for name in named if f"/{name}" not in there] == []


def test_the_reference_is_up_to_date():
    assert reference.PAGE.read_text() == reference.page()
    assert operation_types.STUB.read_text() == operation_types.stub()


@pytest.mark.parametrize("page", ["workspace.md", "custom-tools.md", "content.md", "access.md"])
def test_a_workspace_example_applies(empty, tmp_path, page):
    (file := tmp_path / "workspace.yaml").write_text(blocks(page, "yaml")[0])
    assert "connection" in [change.kind for change in empty.apply(file)]


@pytest.mark.thorough
def test_the_sign_in_example_applies(empty, tmp_path):
    (file := tmp_path / "workspace.yaml").write_text(blocks("sign-in.md", "yaml")[0])
    assert "sign_in" in [change.kind for change in empty.apply(file)]


def test_the_native_example_is_what_export_writes():
    [text] = blocks("import.md", "markdown")
    source = native.read(Path("a.md"), text)
    assert native.write({"name": source.name, "space": source.space}, source.definition) == text


@pytest.mark.thorough
def test_the_administrators_tour_runs(cli):
    settings = {
        "APISTASH_ACCOUNT": "example",
        "PATH": f"{Path(sys.executable).parent}:{os.defpath}",
    }
    tour = "".join(blocks("administration.md", "sh")[:4])
    ran = subprocess.run(
        ["bash", "-ec", tour], env=os.environ | settings, capture_output=True, text=True
    )
    assert ran.returncode == 0, ran.stderr
    assert all(
        said in ran.stdout for said in ("+You help, briefly.", "not exposed", "connection.revoke")
    )
