"""What was made from what, and so what goes with a document. Checksums alone tell; all is pure."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

Links = set[frozenset[str]]  # each holds the checksums of two sources


class Page(NamedTuple):
    """One page of a source."""

    source: str  # its checksum
    number: int


@dataclass(frozen=True)
class Made:
    """One document, as the journal, its report or a plan tells of it."""

    sha256: str  # of its delivery; empty if it is only planned
    source: str  # its checksum; of the fronts, if it was collated
    pages: frozenset[Page]  # empty if they are not told, which stands for all
    text: str = ""  # the checksum of its text file

    @property
    def sources(self) -> set[str]:
        """The checksums of all that it has pages from."""
        return {self.source, *(page.source for page in self.pages)}


@dataclass
class Verdict:
    """What is to go, and what has to stay although it holds some of that. Files are checksums."""

    made: set[Made] = field(default_factory=set)
    documents: set[str] = field(default_factory=set)
    texts: set[str] = field(default_factory=set)
    sources: set[str] = field(default_factory=set)  # that hold nothing else
    spared: set[str] = field(default_factory=set)


class Lineage:
    """The documents, and the links between their sources."""

    def __init__(self) -> None:
        self.made: set[Made] = set()
        self._links: Links = set()  # fronts with their backs, and a scan with its continuation
        self._collated: Links = set()  # only the fronts with their backs

    def add(self, made: Made) -> None:
        """Learn of a document."""
        self.made.add(made)
        backs = _pairs(made.source, made.sources)
        self._links |= backs
        self._collated |= backs

    def link(self, source: str, others: Iterable[str]) -> None:
        """Learn of a source's backs, or of its other versions."""
        self._links |= _pairs(source, others)

    def knows(self, sha256: str) -> bool:
        """Whether these bytes are a delivery or a source."""
        is_made = any(sha256 in (one.sha256, one.source) for one in self.made)
        return is_made or any(sha256 in link for link in self._links)

    def is_collated(self, source: str) -> bool:
        """Whether a source is one side of a stack."""
        return any(source in link for link in self._collated)

    def texts_of(self, document: str) -> set[str]:
        """Return the checksums that the journal has of a delivery's text files."""
        return {one.text for one in self.made if one.sha256 == document and one.text}

    def verdict(self, named: Collection[str]) -> Verdict:
        """Say what goes with some deliveries or sources.

        A delivery that was put back in the inbox is a source too, so what goes is followed both
        ways until nothing more is found.
        """
        chosen = {one for one in self.made if one.sha256 in named}
        named_sources = set(named) - {one.sha256 for one in chosen}
        while True:
            verdict = self._verdict_on(chosen, named_sources)
            gone = verdict.documents | verdict.sources
            more = {one for one in self.made if one.sha256 in gone or one.sources <= gone}
            if more <= chosen:
                break
            chosen |= more
        for one in self.made - verdict.made:
            if one.sha256 and one.sources & gone:
                verdict.spared.add(one.sha256)
            if one.sha256 in verdict.spared:
                verdict.spared |= one.sources - gone
            verdict.texts.discard(one.text)  # two documents may have the same text
        return verdict

    def _verdict_on(self, chosen: set[Made], named_sources: set[str]) -> Verdict:
        verdict = Verdict()
        sources = named_sources | {one.source for one in chosen}
        for family in {_linked(source, self._links) for source in sources}:
            made = {one for one in self.made if one.source in family}
            going = made if family & named_sources else self._same_as(made & chosen, made)
            staying = made - going
            if any(one.pages for one in staying):
                verdict.spared |= family | self._overlapping(going, staying)
            else:
                verdict.sources |= family
                going = made
            verdict.made |= going
        verdict.documents = {one.sha256 for one in verdict.made if one.sha256}
        verdict.texts = {one.text for one in verdict.made if one.text}
        return verdict

    def _same_as(self, chosen: set[Made], made: set[Made]) -> set[Made]:
        """Return the documents with no pages but those of the chosen ones, in any version."""
        if not all(one.pages for one in chosen):
            return made
        versions = {one for one in made if any(self._is_version(one, other) for other in chosen)}
        pages = self._pages_of(chosen | versions)
        return {one for one in made if one.pages and self._pages_of([one]) <= pages}

    def _is_version(self, one: Made, other: Made) -> bool:
        """Whether both are one document, before and after the scanner added pages to its file."""
        if one.source in other.sources or not self._versions(one.source) & other.sources:
            return False
        return bool(self._pages_of([one]) & self._pages_of([other]))

    def _overlapping(self, going: set[Made], staying: set[Made]) -> set[str]:
        """Return the checksums of the deliveries that stay, but hold a page that is to go."""
        pages = self._pages_of(going)
        holding = [one for one in staying if not one.pages or self._pages_of([one]) & pages]
        return {one.sha256 for one in holding if one.sha256}

    def _pages_of(self, made: Iterable[Made]) -> set[Page]:
        """Return their pages. All versions of a continued scan count as one source."""
        pages = {page for one in made for page in one.pages}
        sources = {page.source for page in pages}
        common = {source: min(self._versions(source)) for source in sources}
        return {Page(common[page.source], page.number) for page in pages}

    def _versions(self, source: str) -> frozenset[str]:
        return _linked(source, self._links - self._collated)


def _pairs(source: str, others: Iterable[str]) -> Links:
    return {frozenset([source, other]) for other in others if other and other != source}


def _linked(source: str, links: Links) -> frozenset[str]:
    """Return a source with all that it is linked to, directly or not."""
    family = frozenset([source])
    while True:
        more = [link for link in links if link & family and not link <= family]
        if not more:
            return family
        family = family.union(*more)
