"""Whatever scanners, users and restarts do, no finished scan is lost, doubled or delivered in part."""

import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from tests.support.making import text_pdf
from tests.support.office import GIVE_UP, LINGER, SETTLE, Office, delivered

NAMES = st.sampled_from(["a.pdf", "A.pdf", "team/a.pdf"])


@cache
def version(document, pages):
    return text_pdf(*(f"Document {document}, page {number}" for number in range(pages)))


@dataclass
class Upload:
    document: int
    pages: int
    whole: bool
    since: float

    @property
    def data(self):
        data = version(self.document, self.pages)
        return data if self.whole else data[: len(data) // 2]


class Intake(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.office = Office(Path(self.folder.name, "scans"))
        self.documents = count()
        self.uploads = {}
        self.whole = set()  # every complete version that was ever written
        self.owed = set()  # those that lay quiet for long enough
        self.collected = []

    def write(self, name, document, pages, whole):
        upload = self.uploads[name] = Upload(document, pages, whole, self.office.now)
        self.office.drop(name, upload.data)
        if whole:
            self.whole.add(upload.data)

    @rule(name=NAMES, whole=st.booleans())
    def scan_a_new_document(self, name, whole):
        self.write(name, next(self.documents), 1, whole)

    @rule(name=NAMES, whole=st.booleans())
    def go_on_with_a_document(self, name, whole):
        if upload := self.uploads.get(name):
            self.write(
                name, upload.document, upload.pages + upload.whole, whole or not upload.whole
            )

    @rule(name=NAMES)
    def delete_from_the_inbox(self, name):
        self.uploads.pop(name, None)
        (self.office.inbox / name).unlink(missing_ok=True)

    @rule(name=NAMES)
    def rename(self, name):
        if (path := self.office.inbox / name).exists():
            renamed = path.rename(path.with_name(f"{next(self.documents)}.pdf"))
            upload = self.uploads[str(renamed.relative_to(self.office.inbox))] = self.uploads.pop(
                name
            )
            upload.since = self.office.now

    @rule(name=NAMES)
    def change_attributes(self, name):
        if (self.office.inbox / name).exists():
            (self.office.inbox / name).chmod(0o640)
            self.uploads[name].since = self.office.now

    @rule()
    def collect_the_deliveries(self):
        for path in self.office.root.glob("text/**/*.pdf"):
            self.collected.append(delivered(path).data)
            path.unlink()
            path.with_suffix(".json").unlink()

    @rule()
    def restart(self):
        self.office.restart()
        for upload in self.uploads.values():
            upload.since = self.office.now

    @rule(seconds=st.sampled_from([1, SETTLE, LINGER, GIVE_UP]))
    def wait(self, seconds):
        self.office.wait(seconds)
        quiet = (
            upload for upload in self.uploads.values() if self.office.now - upload.since >= SETTLE
        )
        self.owed.update(upload.data for upload in quiet if upload.whole)

    @invariant()
    def each_finished_version_is_out_once_and_nothing_else_is(self):
        out = Counter([*self.collected, *self.office.contents("text").values()])
        assert self.owed <= {*out, *self.office.contents("originals").values()}
        assert set(out) <= self.whole
        assert max(out.values(), default=1) == 1
        assert self.whole.isdisjoint(self.office.contents("failed").values())

    def teardown(self):
        with self.folder:
            for _ in range(3):
                self.wait(GIVE_UP)
            self.office.close()
            self.each_finished_version_is_out_once_and_nothing_else_is()
            assert self.office.holds("inbox") == self.office.debris() == []


TestIntake = Intake.TestCase
TestIntake.settings = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=list(HealthCheck),
)
