"""Comparing the readers of two files, so that what one says is shown only to those who may know."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from scanfold.disk.permissions import Permissions, possibly_admitted, surely_admitted


@dataclass(frozen=True)
class Readers:
    """The people who can read a document: those who pass all of these permissions."""

    top: tuple[Permissions, ...]  # of its output folder, and of the folders above that
    restrictions: tuple[Permissions, ...]  # those that keep out some who pass `top`

    def may_read(self, restrictions: Sequence[Permissions]) -> bool:
        """Whether all of them can read another document, which has these restrictions."""
        return all_may_read((*self.top, *self.restrictions), restrictions)


def all_may_read(ours: Sequence[Permissions], theirs: Sequence[Permissions]) -> bool:
    """Whether everybody who passes all of `ours` also passes all of `theirs`.

    A user whom only some of `ours` admit, such as the scanner that owns a source, does not count.
    Where the answer is unclear, it is False.
    """
    audiences = [possibly_admitted(permissions) for permissions in ours]
    named = {user for audience in audiences for user in audience.users}
    passing = {user for user in named if all(audience.admits(user) for audience in audiences)}
    audiences = [replace(audience, users=audience.users & passing) for audience in audiences]
    return all(
        permissions in ours
        or permissions.is_open
        or any(audience.is_within(surely_admitted(permissions)) for audience in audiences)
        for permissions in theirs
    )
