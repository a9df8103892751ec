"""Compares stored answers with today's."""


def changes(old, new, place="answers"):
    """Where `new` differs. It may add fields, reword guidance, and come from a later version."""
    if isinstance(old, dict) and isinstance(new, dict):
        if "plan" in old:  # an account, whose limits were shown under that name too
            old = {"limits": old["plan"]} | {name: old[name] for name in old.keys() - {"plan"}}
        # A revision only tells two states apart, and means nothing across an upgrade.
        for name in old.keys() - {"guidance", "_meta", "revision"}:
            yield from changes(old[name], new.get(name, "(missing)"), f"{place}.{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for n, pair in enumerate(zip(old, new, strict=True)):
            yield from changes(*pair, f"{place}[{n}]")
    elif old != new:
        yield f"{place}: {old!r:.200} became {new!r:.200}"
