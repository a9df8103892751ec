"""The templates, and all that they may call."""

from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined, pass_context

from apistash.analysis import verdict
from apistash.analysis.tokens import estimate_tokens
from apistash.models import plan
from apistash.models.kinds import CAPABILITIES, KINDS
from apistash_dashboard.web import assets, side_by_side, words
from apistash_dashboard.web.forms import Form

TEMPLATES = Environment(
    loader=FileSystemLoader(Path(__file__).parents[1] / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
TEMPLATES.globals.update(
    ASSETS=assets.URLS,
    CAPABILITIES={name: words.CAPABILITIES[name] for name in sorted(CAPABILITIES)},
    KINDS=KINDS,
    KINDS_BY_WORD={kind.word: kind for kind in KINDS.values()},
    NOUNS={type: kind.noun for type, kind in KINDS.items()},
    PLURALS={type: f"{kind.noun}s" for type, kind in KINDS.items()},
    PER_SPACE=plan.PER_SPACE,
    # A control's name for screen readers is its label alone, without the hint beside it.
    named=lambda label, hint: {"aria-label": label, "aria-description": hint or None},
    zip=zip,
    BLANK=Form(),
    NOTICES=words.NOTICES,
)
TEMPLATES.filters.update(
    ago=words.ago,
    counted=words.counted,
    detail=words.detail,
    faults=words.faults,
    in_words=verdict.in_words,
    points=verdict.points,
    place_name=words.place_name,
    pretty=words.pretty,
    grouped=side_by_side.grouped,
    label=words.label_of,
    limit_name=plan.label_of,
    moment=words.moment,
    sentence=words.sentence,
    source=pass_context(lambda context, text: context["visit"].marker.marked(text)),
    space_name=words.space_name,
    tokens=estimate_tokens,
    thousands="{:,}".format,
)
