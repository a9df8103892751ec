"""`--split`: which sections are safe to load only on demand. In doubt, a section stays.

It reads English. Text that it cannot judge stays always-on.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Literal, NamedTuple

from apistash.analysis.tokens import estimate_tokens
from apistash_cli.text.sections import Section, cut, joined, plain, prose_of

# Below this, advertising a component costs much of what deferring it saves.
SHORT_TOKENS = 80
# Text whose heading says nothing of its kind counts as reference only from this size.
LONG_TOKENS = 300
GROUP_TOKENS = 700


def _any_of(words: str, pattern: str = r"(?i)\b(?:{})\b") -> re.Pattern[str]:
    return re.compile(pattern.format("|".join(words.split()).replace("_", r"\s+")))


_GOVERNING = _any_of("""
    rules? constraints? principles? guidelines? guardrails? boundar(?:y|ies) limit\\w* restrict\\w*
    safety polic(?:y|ies) requirements? standards? conventions? practices? checklists? criteria
    instructions? directives? behaviou?r\\w* traits? tone style communication persona\\w* identity
    roles? mission purpose goals? objectives? scope responsibilit\\w* philosophy mindset ethic\\w*
    workflows? process(?:es)? approach method\\w* procedures? protocols? steps? phases? stages?
    outputs? responses? format\\w* deliverables? artifacts? inputs?
    handoffs? escalat\\w* priorit\\w* gates?
    important critical remember pitfalls? anti-?patterns? mistakes distinctions? prerequisites?
    when how before after first overview summary context start\\w* questions? decision\\w*
    playbooks? dimensions? flow writing (?:section|part)_\\d+""")
_EXAMPLES = _any_of("examples? samples? scenarios? use_cases?")
_TEMPLATES = _any_of("templates? skeletons? boilerplate (?:plan|document\\w*|report)_structure")
_REFERENCE = _any_of("""
    capabilit(?:y|ies) knowledge expertise competenc(?:y|ies) proficiency references? resources
    glossary appendix cheat_?sheet patterns techniques troubleshooting faq commands""")
# Even inside code or a template, these mark a rule.
_BINDING = _any_of("""
    must never always(?![-_\\ ]on\\b) shall do_not don[\\u2019']t cannot forbidden prohibited
    mandatory not_allowed under_no refuse""")
_ADVISING = re.compile(
    _any_of(
        "should\\w* avoid ensure make_sure only prefer need_to have_to required remember you your"
    ).pattern
    + r"|\b(?:important|critical|warning|caution|note)\W{0,3}:|[❌⚠🚫✅]"
)
_COMMANDING = _any_of(
    """add apply ask begin call check choose confirm consider create define determine document
    end explain flag focus follow generate give identify implement include keep limit list make mark
    provide put read recommend remove report return review run say search set show start stop store
    suggest tell treat update use validate verify wait write if when before after no
    analyze assess configure delete deliver describe disable enable evaluate examine execute gather
    handle inspect install maintain prioritize produce publish replace save select send specify
    advise assist guide help track every""",
    r"(?i)(?:^[\W\d]*|[.:]\W?\W?\W?\s|^To [^,]*, )(?:{})\s",
)
# Whatever the verb, a clause that starts 'scan the' or 'for each' tells the reader what to do.
_IMPERATIVE = re.compile(
    r"(?i)(?:^[\W\d]*|[.,:]\W{0,3}\s)(?!(?:as|at|by|from|in|of|on|to|with|and|or)\b)[a-z]+ "
    r"(?:the|an?|all|each|every|any)\s|\bas follows\b"
)
_NUMBERED = re.compile(r"\s*\d+[.)]\s")
_TAG_LINE = re.compile(r"\s*<(/?)([\w-]+)(?:\s[^<>]*)?>\s*")
_NOT_LATIN = re.compile(r"[^\W\x00-\x7f]")
_FOREIGN = _any_of("el los una und der nicht les des pour não para che het och")

Kind = Literal["examples", "template", "reference"]


class _Verdict(NamedTuple):
    kind: Kind | None
    reason: str


def split(section: Section) -> list[Section]:
    """The section, or else its parts, each with its reason and, if deferred, its `load_when`."""
    parts = [part for part in cut(section.text, max(section.level + 1, 3)) if part.text]
    if len(parts) > 1 and not prose_of(parts[0].text) and "\n" not in parts[0].text:
        parts[:2] = [replace(joined(parts[:2]), title=parts[1].title)]  # a bare heading goes along
    long = estimate_tokens(section.text) >= LONG_TOKENS
    verdicts = [_judge(section.title, part, long) for part in parts]
    # What introduces the parts speaks for them all.
    if len(parts) > 1 and not parts[0].title and verdicts[0].reason == "holds a rule":
        verdicts = [verdicts[0]] * len(parts)
    pieces: list[Section] = []
    for kind, run in groupby(zip(verdicts, parts, strict=True), lambda pair: pair[0].kind):
        [verdict, *_], same = zip(*run, strict=True)
        for group in _groups(same) if kind else [list(same)]:
            piece = _piece(section, group, verdict)
            if pieces and not (piece.load_when or pieces[-1].load_when):
                piece = joined([pieces.pop(), piece])
            pieces.append(piece)
    return (
        [replace(pieces[0], title=section.title, text=section.text)] if len(pieces) == 1 else pieces
    )


def _judge(outer: str, part: Section, long: bool) -> _Verdict:
    """Decides whether a part can load on demand. `outer` and `long` describe its section."""
    own = part.title
    # A fence that names no language often holds advice.
    prose = prose_of(part.text, plain_fences=True)
    # An example's quoted request is the user's words, and no instruction.
    spoken = [line for line in prose if not re.fullmatch(r'[\W\d]{0,12}["“].*["”]\W{0,4}', line)]
    shown = _EXAMPLES.search(outer) or _EXAMPLES.search(own)
    template = _TEMPLATES.search(own or outer) or _TEMPLATES.search(outer)
    # Under a heading such as Capabilities, 'Workflow engines' is a topic and no workflow.
    listed = bool(prose) and all(re.match(r"\s*[-*] ", line) for line in prose)
    topical = listed and re.search(r"(?i)capabilit|expertise|knowledge", outer)
    if _GOVERNING.search(outer) or (_GOVERNING.search(own) and not topical):
        return _Verdict(None, "says how to work")
    if _BINDING.search(part.text) or any(map(_ADVISING.search, spoken)):
        return _Verdict(None, "holds a rule")
    if any(_COMMANDING.search(line) or _IMPERATIVE.search(line) for line in spoken):
        return _Verdict(None, "holds a rule")
    if any(map(_NUMBERED.match, spoken)):
        return _Verdict(None, "gives steps")
    if _has_unpaired_tag(prose_of(part.text)):
        return _Verdict(None, "opens or closes a tag")
    words = " ".join([own or outer, *prose])
    if len(_NOT_LATIN.findall(words)) * 50 > len(words) or len(_FOREIGN.findall(words)) > 2:
        return _Verdict(None, "is not in English")
    if template or shown:
        return _Verdict("template", "a template") if template else _Verdict("examples", "examples")
    if _REFERENCE.search(outer) or long:
        return _Verdict("reference", "reference")
    return _Verdict(None, "short")


def _has_unpaired_tag(prose: list[str]) -> bool:
    """A tag such as <workflow> that wraps other sections has to stay with them."""
    tags = [tag for line in prose if (tag := _TAG_LINE.fullmatch(line))]
    return sorted(tag[2] for tag in tags if tag[1]) != sorted(tag[2] for tag in tags if not tag[1])


def _groups(parts: tuple[Section, ...]) -> Iterator[list[Section]]:
    """Runs of about equal size, each small enough to be worth loading for one of its topics."""
    sizes = [estimate_tokens(part.text) for part in parts]
    total, before = sum(sizes), 0
    count = -(-total // GROUP_TOKENS)
    groups: dict[int, list[Section]] = {}
    for part, size in zip(parts, sizes, strict=True):
        groups.setdefault((before + size // 2) * count // (total + 1), []).append(part)
        before += size
    yield from groups.values()


def _piece(section: Section, parts: list[Section], verdict: _Verdict) -> Section:
    whole = joined(parts)
    whole = replace(whole, title=whole.title or section.title, reason=verdict.reason)
    if verdict.kind is None:
        return whole
    topics = [plain(part.title) for part in parts if part.title]
    if not topics and verdict.kind == "reference":
        labels = re.findall(r"(?m)^[-*] \*\*([^*\n]{1,60})\*\*", whole.text)
        topics = list(map(plain, labels)) if 2 < len(labels) <= 16 else []
    condition = _condition(verdict.kind, plain(section.title), topics)
    if (
        estimate_tokens(whole.text) < SHORT_TOKENS + estimate_tokens(condition)
        or len(condition) > 2000
    ):
        return replace(whole, reason="short")
    return replace(whole, load_when=condition)


def _condition(kind: Kind, heading: str, topics: list[str]) -> str:
    listed = "; ".join(topics)
    if kind == "template":
        return f"You are about to write or fill in: {listed or heading}."
    if kind == "examples":
        return (
            f"The task resembles one of these examples: {listed}."
            if listed
            else f"You are unsure what a typical request or answer looks like ({heading})."
        )
    if listed:
        generic = _REFERENCE.search(heading) and len(heading.split()) <= 2
        return f"The task involves{'' if generic else f' {heading}'}: {listed}."
    if _REFERENCE.search(heading):
        return f"You need to look up a specific tool, technique or fact in this role's {heading}."
    return f"The task involves {heading}."
