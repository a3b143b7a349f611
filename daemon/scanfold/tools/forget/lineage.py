"""Which other documents and which sources go with a document. This is pure, and uses checksums."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import NamedTuple


class Page(NamedTuple):
    """One page of a source."""

    source: str
    number: int


@dataclass(frozen=True)
class Made:
    """One document, delivered or only planned."""

    sha256: str  # empty if it is only planned
    sources: tuple[str, ...]
    pages: frozenset[Page]  # empty if they are unknown


@dataclass(frozen=True)
class Verdict:
    """What goes, and what has to stay although it holds some of that."""

    documents: set[str]
    sources: set[str]  # that hold nothing else
    stacks: set[str]  # sources that also hold other documents
    overlapping: set[str]  # deliveries that also hold other pages


class Lineage:
    """Some documents, and which of their sources are versions of one continued scan."""

    def __init__(self, made: Iterable[Made], links: Iterable[tuple[str, str]]) -> None:
        self._made = set(made)
        collated = {frozenset(document.sources) for document in self._made}
        self._versions: dict[str, frozenset[str]] = {}
        for link in links:
            if frozenset(link) not in collated:
                joined = self._versions_of(link)
                self._versions |= dict.fromkeys(joined, joined)

    def verdict(self, named: Collection[str]) -> Verdict:
        """Say what goes with some deliveries or sources.

        A delivery that was put back in the inbox is a source too, so the search goes both ways
        until it finds nothing more.
        """
        going = {made for made in self._made if made.sha256 in named}
        named_sources = self._versions_of(set(named) - {made.sha256 for made in going})
        going |= {made for made in self._made if named_sources.intersection(made.sources)}
        while True:
            used = self._versions_of(source for made in going for source in made.sources)
            staying = [made for made in self._made - going if made.pages]
            needed = self._versions_of(source for made in staying for source in made.sources)
            sources = (used - needed) | named_sources
            gone = sources | {made.sha256 for made in going} - {""}
            more = {made for made in self._made - going if self._goes_with(made, going, gone)}
            if not more:
                break
            going |= more
        stacks, pages = used - gone, self._pages_of(going)
        overlapping = {
            made.sha256
            for made in self._made - going
            if self._pages_of([made]) & pages
            or gone.intersection(made.sources)
            or (not made.pages and stacks.intersection(made.sources))
        }
        documents = {made.sha256 for made in going} - {""}
        return Verdict(documents, set(sources), set(stacks), overlapping - {""})

    def _goes_with(self, made: Made, going: set[Made], gone: Collection[str]) -> bool:
        """Whether a document holds nothing but what goes, or is another version of what goes."""
        if made.sha256 in gone or all(source in gone for source in made.sources):
            return True
        own_pages, versions = self._pages_of([made]), self._versions_of(made.sources)
        related = [other for other in going if versions.intersection(other.sources)]
        if any(not other.pages for other in related):  # that one was the whole of its source
            return True
        other_versions = [other for other in related if other.sources[0] not in made.sources]
        is_version = any(
            made.sources[0] in self._versions_of(other.sources[:1])
            and own_pages & self._pages_of([other])
            for other in other_versions
        )
        return is_version or (bool(own_pages) and own_pages <= self._pages_of(related))

    def _pages_of(self, documents: Iterable[Made]) -> set[Page]:
        """Return their pages. All versions of a continued scan count as one source."""
        pages = (page for made in documents for page in made.pages)
        return {Page(min(self._versions_of([source])), number) for source, number in pages}

    def _versions_of(self, sources: Iterable[str]) -> frozenset[str]:
        return frozenset().union(*(self._versions.get(source, {source}) for source in sources))
