"""Whatever a value becomes, the edited YAML holds it, and a carried edit gives the new text."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from apistash.analysis import line_merge
from apistash_cli.text import line_edits, yaml_tree
from apistash_cli.text.yaml_edits import edited

pytestmark = pytest.mark.thorough

PIECES = ["a", "b c", " ", "\n", ": ", " #", "- ", "'", '"', "|", "é", "\t", "\r", "\x85", "1", ","]
texts = st.lists(st.sampled_from(PIECES), max_size=6).map("".join)
keys = st.sampled_from(["key", "name", "a", "b c"])
values = st.recursive(
    texts | st.booleans() | st.integers(0, 9),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=8,
)
documents = st.dictionaries(keys, values, min_size=1)
STYLES = [
    lambda data: yaml.safe_dump(data, sort_keys=False),
    lambda data: yaml.safe_dump(data, default_flow_style=None, indent=4, width=12),
    lambda data: yaml.safe_dump(data, default_flow_style=True),
    lambda data: json.dumps(data, indent=2),
]


@settings(max_examples=1500)
@given(documents, documents, st.sampled_from(STYLES))
def test_edited_yaml_holds_the_new_values_and_keeps_its_comment(old, new, style):
    text = edited(f"# Kept.\n{style(old)}", new)
    assert (yaml_tree.parse(text).data, text.startswith("# Kept.\n")) == (new, True)


@given(documents, documents)
def test_edited_json_stays_json(old, new):
    assert json.loads(edited(json.dumps(old, indent=2), new)) == new


lines = st.lists(st.sampled_from(["one", "two", "three", ""]), max_size=8).map("\n".join)


@given(lines, lines)
def test_a_change_is_carried_to_the_text_itself_and_merges_with_no_change(old, new):
    assert line_merge.merged(old, old, new) == line_merge.merged(old, new, new) == new
    if old.strip():
        assert line_edits.carried(old, new, [old]) == [new]
