"""The verdict on a gap between two pages. Plain data, which the supervisor may import."""

import math
from dataclasses import dataclass, replace

CUT = 0.35  # the belief from which we cut; it is under half, as a missing cut hides a document
NO_DOUBT = 0.85  # the belief, for a cut or against one, from which nobody is asked
SURE = 0.95  # the belief from which we warn although nobody has asked us to split


@dataclass(frozen=True, slots=True)
class Gap:
    """Whether another document begins with the page after the gap."""

    belief: float = 0  # that one does, from 0 to 1
    is_between_post: bool = False  # both sides begin as a letter, a bill or a contract does

    def forced(self, is_cut: bool) -> "Gap":
        """Return the gap with a choice that is already made. It is doubtful if that is unlikely."""
        if is_cut == self.is_cut:
            return self
        return replace(self, belief=CUT if is_cut else math.nextafter(CUT, 0))

    @property
    def is_cut(self) -> bool:
        """Whether cutting is the better choice."""
        return self.belief >= CUT

    @property
    def is_doubtful(self) -> bool:
        """Whether a person should look at the choice."""
        return 1 - NO_DOUBT < self.belief < NO_DOUBT

    @property
    def is_likely_post(self) -> bool:
        """Whether another piece of post begins, and not merely a chapter or an annex."""
        return self.belief >= NO_DOUBT and self.is_between_post

    @property
    def is_surely_post(self) -> bool:
        """Whether that is sure enough for a warning."""
        return self.belief >= SURE and self.is_between_post


@dataclass(frozen=True, slots=True)
class FirstDocument:
    """What is known of the end of the first document in a file that is not split."""

    last_page: int | None = None  # if later pages are likely to be another document's
    another_begins: int | None = None  # the first page on which one surely does
