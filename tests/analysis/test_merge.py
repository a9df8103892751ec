"""The three-way merge keeps both people's changes, and reports where it cannot."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from apistash.analysis.merge import merge

TEXT = st.sampled_from("xy")
COMPONENT = st.fixed_dictionaries(
    {"key": st.sampled_from("abcd"), "instructions": TEXT}, optional={"load_when": TEXT}
)
AGENT = st.fixed_dictionaries(
    {"identity": TEXT, "components": st.lists(COMPONENT, unique_by=lambda each: each["key"])}
)


def agent(keys, **texts):
    return {"components": [{"key": key, "instructions": texts.get(key, "")} for key in keys]}


@given(AGENT, AGENT)
def test_a_change_by_one_side_or_alike_by_both_is_taken_whole(base, changed):
    for ours, theirs in ((base, changed), (changed, base), (changed, changed)):
        merged = merge(base, ours, theirs)
        assert (merged.value, merged.clashes) == (changed, [])


@given(AGENT, AGENT, AGENT)
def test_no_change_is_lost_without_a_clash(base, ours, theirs):
    def facts(side):
        fields = {(c["key"], name): c[name] for c in side["components"] for name in c}
        return fields | {"identity": side["identity"]}

    merged = merge(base, ours, theirs)
    assert {c.place for c in merged.clashes} == {c.place for c in merge(base, theirs, ours).clashes}
    before, after = facts(base), facts(merged.value)
    for side in map(facts, () if merged.clashes else (ours, theirs)):
        for place in side | before:
            assert side.get(place) in (before.get(place), after.get(place))


@pytest.mark.parametrize(
    ("ours", "theirs", "result"),
    [
        (agent("cba"), agent("abc", a="new"), agent("cba", a="new")),
        (agent("axbc"), agent("abcy"), agent("axbcy")),
        (agent("ab"), agent("xabc"), agent("xab")),
        (agent("abxc"), agent("cba"), agent("cbxa")),
    ],
)
def test_order_and_entries_merge_apart(ours, theirs, result):
    merged = merge(agent("abc"), ours, theirs)
    assert (merged.value, merged.clashes) == (result, [])


@pytest.mark.parametrize(
    ("ours", "theirs", "place"),
    [
        (agent("abc", a="1"), agent("abc", a="2"), ("components", "a", "instructions")),
        (agent("bc"), agent("abc", a="2"), ("components", "a")),
        (agent("abcx", x="1"), agent("abcx", x="2"), ("components", "x")),
        (agent("bac"), agent("acb"), ("components",)),
    ],
)
def test_a_clash_names_its_place_and_goes_as_decided(ours, theirs, place):
    assert [clash.place for clash in merge(agent("abc"), ours, theirs).clashes] == [place]
    for side, wanted in (("ours", ours), ("theirs", theirs)):
        merged = merge(agent("abc"), ours, theirs, decide=lambda _, side=side: side)
        assert (merged.value, merged.clashes) == (wanted, [])


def test_content_keeps_its_encoding_and_sets_merge_by_member():
    base = {"content": "a", "encoding": "text", "teams": ["a", "b"], "user": "a"}
    ours = base | {"content": "b", "teams": ["b", "c"], "user": None}
    theirs = base | {"content": "AA==", "encoding": "base64", "teams": ["a", "b", "d"]}
    merged = merge(base, ours, theirs, sets=["teams"])
    assert merged.value == ours | {"teams": ["b", "c", "d"]}
    assert [clash.place for clash in merged.clashes] == [("content",)]


def test_a_text_merges_by_line_and_a_decision_concerns_only_the_lines_that_clash():
    base, ours, theirs = ({"text": "\n".join(each)} for each in ("abcde", "AbMde", "abTdE"))

    def decided(decision):
        return merge(base, ours, theirs, decide=lambda _: decision).value["text"][::2]

    assert [decided(each) for each in ("ours", "theirs", "only ours")] == [
        "AbMdE",
        "AbTdE",
        "AbMde",
    ]
    assert [clash.place for clash in merge(base, ours, theirs).clashes] == [("text",)]
    clean = merge(base, ours, {"text": "\n".join("abcdE")})
    assert (clean.value["text"][::2], clean.clashes) == ("AbMdE", [])


@given(st.lists(st.sampled_from(["kept", "ours", "theirs", "both"]), min_size=1, max_size=12))
def test_no_changed_line_is_lost_without_a_clash(changes):
    def side(name):
        lines = (f"{n} {name if by in (name, 'both') else ''}" for n, by in enumerate(changes))
        return {"text": "\n".join(lines)}

    merged = merge(side(""), side("ours"), side("theirs"))
    assert bool(merged.clashes) == ("both" in changes)
    if not merged.clashes:
        wanted = [f"{n} {by.removeprefix('kept')}" for n, by in enumerate(changes)]
        assert merged.value["text"].split("\n") == wanted
