"""Which other documents and which sources go with a document. This is pure, and uses checksums."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple


class SourcePage(NamedTuple):
    """One page of a source."""

    source: str
    number: int


@dataclass(frozen=True)
class Made:
    """One document, delivered or only planned."""

    sha256: str  # empty if it is only planned
    sources: tuple[str, ...]
    pages: frozenset[SourcePage]  # empty if they are unknown
    earlier: frozenset[str] = frozenset()  # the ids of its earlier versions, if it was edited
    # Only if an edit has replaced it: its id, and its checksum as originals/ keeps it.
    replaced_id: str = ""
    kept_sha256: str = ""

    @property
    def checksums(self) -> set[str]:
        """The checksums that a copy of it may have."""
        return {self.sha256, self.kept_sha256} - {""}


@dataclass(frozen=True)
class Judgement:
    """What goes, and what has to stay although it holds some of that."""

    documents: set[str]
    sources: set[str]  # that hold nothing else
    stacks: set[str]  # sources that also hold other documents
    overlapping: set[str]  # deliveries that also hold other pages
    in_part: set[str]  # replaced documents that also hold other pages; they are among the stacks


class Lineage:
    """Some documents, and which of their sources are versions of one continued scan."""

    def __init__(self, made: Iterable[Made], links: Iterable[tuple[str, str]]) -> None:
        self._made = set(made)
        self._replaced = {document for document in self._made if document.replaced_id}
        collated = {frozenset(document.sources) for document in self._made}
        self._versions: dict[str, frozenset[str]] = {}
        for link in links:
            if frozenset(link) not in collated:
                joined = self._versions_of(link)
                self._versions |= dict.fromkeys(joined, joined)

    def verdict(self, named: Collection[str]) -> Judgement:
        """Say what goes with some deliveries or sources.

        A delivery that was put back in the inbox is a source too, so the search goes both ways
        until it finds nothing more.
        """
        going = {made for made in self._made if made.checksums.intersection(named)}
        named_sources = self._versions_of(set(named) - _checksums_of(going))
        going |= {made for made in self._made if named_sources.intersection(made.sources)}
        while True:
            used = self._versions_of(source for made in going for source in made.sources)
            staying = [made for made in self._made - going - self._replaced if made.pages]
            needed = self._versions_of(source for made in staying for source in made.sources)
            sources = (used - needed) | named_sources
            gone = sources | _checksums_of(going)
            more = {made for made in self._made - going if self._goes_with(made, going, gone)}
            if not more:
                break
            going |= more
        pages = self._pages_of(going)
        in_part = _checksums_of(
            made for made in self._replaced - going if self._pages_of([made]) & pages
        )
        stacks = (used | in_part) - gone
        overlapping = {
            made.sha256
            for made in self._made - going - self._replaced
            if self._pages_of([made]) & pages
            or gone.intersection(made.sources)
            or (not made.pages and stacks.intersection(made.sources))
        }
        documents = _checksums_of(going)
        return Judgement(documents, set(sources), set(stacks), overlapping - {""}, in_part)

    def _goes_with(self, made: Made, going: set[Made], gone: Collection[str]) -> bool:
        """Whether a document holds nothing but what goes, or is another version of what goes."""
        if made.sha256 in gone or all(source in gone for source in made.sources):
            return True
        own_pages, versions = self._pages_of([made]), self._versions_of(made.sources)
        if made.earlier and own_pages and own_pages <= self._pages_of(going & self._replaced):
            return True
        if made.replaced_id:
            return self._is_no_longer_needed(made, going)
        if made.earlier:  # what a person has cut off is no other version of the rest
            return False
        related = [other for other in going if versions.intersection(other.sources)]
        if any(not other.pages for other in related):  # that one was the whole of its source
            return True
        other_versions = [other for other in related if other.sources[0] not in made.sources]
        is_version = any(
            made.sources[0] in self._versions_of(other.sources[:1])
            and not other.earlier
            and own_pages & self._pages_of([other])
            for other in other_versions
        )
        return is_version or (bool(own_pages) and own_pages <= self._pages_of(related))

    def _is_no_longer_needed(self, replaced: Made, going: set[Made]) -> bool:
        """Whether a replaced document has led to one that goes, and holds no page that stays."""
        later = {
            made for made in self._made - self._replaced if replaced.replaced_id in made.earlier
        }
        own_pages, staying = self._pages_of([replaced]), later - going
        if not staying:
            return bool(later)
        return bool(own_pages & self._pages_of(later & going)) and own_pages.isdisjoint(
            self._pages_of(staying)
        )

    def _pages_of(self, documents: Iterable[Made]) -> set[SourcePage]:
        """Return their pages. All versions of a continued scan count as one source."""
        pages = (page for made in documents for page in made.pages)
        return {SourcePage(min(self._versions_of([source])), number) for source, number in pages}

    def _versions_of(self, sources: Iterable[str]) -> frozenset[str]:
        return frozenset().union(*(self._versions.get(source, {source}) for source in sources))


def _checksums_of(documents: Iterable[Made]) -> set[str]:
    return {sha256 for made in documents for sha256 in made.checksums}
