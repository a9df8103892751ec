"""Indexes a version's text, so that a search never has to read it."""

from collections.abc import Sequence
from hashlib import sha256

from apistash.analysis.ranking import READ_CHARACTERS, indexed_words
from apistash.analysis.runnable import body_of
from apistash.models.definitions.base import Definition
from apistash.models.definitions.folder import Folder
from apistash.store.reader import Reader


def words_of(
    store: Reader, item_id: str, definition: Definition, contents: Sequence[bytes] = ()
) -> str:
    """The stems to store with a version. `contents` are its files that are not stored yet."""
    main = b""
    if isinstance(definition, Folder):
        file = definition.main_file
        sent = [each for each in contents if sha256(each).hexdigest() == file.sha256]
        main = (sent or store.files.read(item_id, [file]))[0]
    text = body_of(main[:READ_CHARACTERS].decode(errors="replace"))
    return indexed_words(definition.as_json(), text)
