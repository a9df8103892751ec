"""How the admin API's lists are searched."""


def finds(query: str, *texts: str) -> bool:
    """Whether every word of the query is in one of the texts, in any case and order."""
    if not query:
        return True
    held = "\n".join(texts).casefold()
    return all(word in held for word in set(query.casefold().split()))
