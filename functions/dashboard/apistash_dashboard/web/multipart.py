"""Reads a multipart form. Editors send one, as URL encoding can triple the size of a text."""

import base64

from python_multipart.multipart import Field, File, FormParser, parse_options_header


def pairs_in(content_type: str, body: bytes, most: int) -> list[tuple[str, str]]:
    """A file in the field NAME becomes NAME.name and NAME.data, which is its bytes in base64.

    So a page can hold a file in hidden fields, and send it again, as it does with text.
    Raises ValueError for a form that is malformed, cut short or has more than `most` parts.
    """
    parts: list[Field | File] = []
    ended: list[bool] = []

    def keep(part: Field | File) -> None:
        parts.append(part)
        if len(parts) > most:
            raise ValueError

    parser = FormParser(
        "multipart/form-data",
        on_field=keep,
        on_file=keep,
        on_end=lambda: ended.append(True),
        boundary=parse_options_header(content_type)[1].get(b"boundary"),
        config={"MAX_MEMORY_FILE_SIZE": len(body)},
    )
    parser.write(body)
    if not ended:
        raise ValueError
    return [pair for part in parts for pair in _pairs_of(part)]


def _pairs_of(part: Field | File) -> list[tuple[str, str]]:
    name = (part.field_name or b"").decode()
    if isinstance(part, Field):
        return [(name, (part.value or b"").decode())]
    if not part.file_name:  # none was chosen
        return []
    part.file_object.seek(0)
    data = base64.b64encode(part.file_object.read()).decode()
    return [(f"{name}.name", part.file_name.decode()), (f"{name}.data", data)]
