"""Making edits on an office, as the desk would."""

import pytest

from scanfold.catalogue import database
from scanfold.catalogue.row import Spot
from scanfold.report import Origin
from scanfold.tools import edit
from tests.stack.paper import deliveries, words_of


def having(office, words):
    (found,) = (delivery for delivery in deliveries(office) if words_of(delivery) == words)
    return found


def row_at(office, path):
    office.follow("catalogue")
    folder, *name = path.relative_to(office.root).parts
    with database.opened(office.config.folder("state")) as catalogue:
        return catalogue.rows.at(Spot(folder, "/".join(name)))


def row_of(office, words):
    return row_at(office, having(office, words).path)


def ask(office, function, document, *arguments):
    """Ask for an edit of the document with these words, or at this path."""
    row = (row_of if isinstance(document, str) else row_at)(office, document)
    if function is edit.join:
        arguments = [row_of(office, *arguments)]
    return function(office.config, row, *arguments)


def outcome(office, identifier):
    office.wait(0)
    office.follow("editing", "catalogue")
    assert office.troubles_now() == []
    return edit.progress(office.config, identifier)


def make(office, function, document, *arguments):
    progress = outcome(office, ask(office, function, document, *arguments))
    assert (progress.state, progress.code, progress.is_old_kept) == ("done", None, False)
    return progress.documents


def restore(office, words, index=0):
    removed = having(office, words).report["removed"][index]
    return make(office, edit.restore_page, words, Origin(**removed))


def refusal(office, function, document, *arguments):
    with pytest.raises(edit.EditRefusedError) as raised:
        ask(office, function, document, *arguments)
    return raised.value.code
