"""Compares stored answers with today's."""


def changes(old, new, place="answers"):
    """Where `new` differs. It may add fields, reword guidance, and come from a later version."""
    if isinstance(old, dict) and isinstance(new, dict):
        for name in old.keys() - {"guidance", "_meta"}:
            yield from changes(old[name], new.get(name, "(missing)"), f"{place}.{name}")
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for n, pair in enumerate(zip(old, new, strict=True)):
            yield from changes(*pair, f"{place}[{n}]")
    elif old != new:
        yield f"{place}: {old!r:.200} became {new!r:.200}"
