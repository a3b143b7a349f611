"""Whatever scanners, people, disks and crashes do, no finished scan is lost or half delivered."""

import os
import shutil
import tempfile
from collections import Counter
from dataclasses import dataclass
from functools import cache
from itertools import count
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule

from tests.support.faults import faults, in_child
from tests.support.making import text_pdf
from tests.support.office import GIVE_UP, LINGER, SETTLE, Office

NAMES = st.sampled_from(["a.pdf", "A.pdf", "team/a.pdf"])
OUTPUTS = ("text", "failed", "originals")
STEPS = st.integers(0, 70)  # about what one file takes, from its copy to its removal


@cache
def version(document, pages):
    return text_pdf(
        *(f"Document {'abcdefghij'[document % 10]} {document}, page {n}" for n in range(pages))
    )


@dataclass
class Upload:
    document: int
    pages: int
    whole: bool

    @property
    def data(self):
        data = version(self.document, self.pages)
        return data if self.whole else data[: len(data) // 2]


class Intake(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.folder = tempfile.TemporaryDirectory()
        self.office = Office(Path(self.folder.name, "scans"))
        (self.office.inbox / "team").mkdir()
        self.numbers = count()
        self.uploads = {}
        self.whole = set()  # every complete version that was ever written
        self.owed = set()  # those that lay quiet for long enough
        self.collected = []  # what people took from the output folders, and so have
        self.may_repeat = set()  # what people put in a second time

    def write(self, name, document, pages, whole):
        upload = self.uploads[name] = Upload(document, pages, whole)
        self.office.drop(name, upload.data)
        if whole:
            self.whole.add(upload.data)

    def documents(self, *folders):
        paths = (path for name in folders for path in (self.office.root / name).rglob("*.pdf"))
        return sorted(paths, key=str)

    def pick(self, index, *folders):
        paths = self.documents(*folders)
        return paths[index % len(paths)] if paths else None

    def new_name(self, folder):
        return self.office.inbox / folder / f"{next(self.numbers)}.pdf"

    @rule(name=NAMES, whole=st.booleans())
    def scan_a_new_document(self, name, whole):
        self.write(name, next(self.numbers), 1, whole)

    @rule(name=NAMES, whole=st.booleans())
    def go_on_with_a_document(self, name, whole):
        upload, path = self.uploads.get(name), self.office.inbox / name
        if upload and (not path.exists() or path.read_bytes() == upload.data):
            self.write(
                name, upload.document, upload.pages + upload.whole, whole or not upload.whole
            )

    @rule(index=st.integers(0, 5))
    def delete_from_the_inbox(self, index):
        if path := self.pick(index, "inbox"):
            path.unlink()

    @rule(index=st.integers(0, 5), folder=st.sampled_from(["", "team"]), link=st.booleans())
    def move_or_link_in_the_inbox(self, index, folder, link):
        if path := self.pick(index, "inbox"):
            (os.link if link else os.rename)(path, self.new_name(folder))

    @rule(index=st.integers(0, 5), mode=st.sampled_from([0o640, 0o600]))
    def change_attributes(self, index, mode):
        if path := self.pick(index, "inbox"):
            path.chmod(mode)

    @rule(
        index=st.integers(0, 5),
        how=st.sampled_from([shutil.copyfile, shutil.copy2, os.replace, os.link]),
        over=st.booleans(),
    )
    def put_a_result_back_and_tidy_up(self, index, how, over):
        """It is then the inbox's job to keep it: the person has no other copy."""
        if path := self.pick(index, *OUTPUTS):
            data = path.read_bytes()
            lingering = [one for one in self.documents("inbox") if one.read_bytes() == data]
            how(
                path,
                lingering[0] if lingering and over and how is not os.link else self.new_name(""),
            )
            self.may_repeat.add(data)
            self.wait(SETTLE)
            path.unlink(missing_ok=True) if lingering and over else None
            self.office.drain()

    @rule(folder=st.sampled_from(OUTPUTS), with_reports=st.booleans())
    def collect(self, folder, with_reports):
        for path in self.documents(folder):
            self.collected.append((folder, path.read_bytes()))
            path.unlink()
            if with_reports:
                path.with_suffix(".json").unlink(missing_ok=True)

    @rule(index=st.integers(0, 5))
    def rename_a_result(self, index):
        if path := self.pick(index, *OUTPUTS):
            path.rename(path.with_name(f"filed {next(self.numbers)}.pdf"))

    @rule()
    def restart(self):
        self.office.restart()

    @rule(seconds=st.sampled_from([1, SETTLE, LINGER, GIVE_UP]))
    def wait(self, seconds):
        there = {path.read_bytes() for path in self.documents("inbox")}
        self.office.wait(30)  # the longest wait after an error
        self.office.wait(seconds)
        self.owed |= there & self.whole

    @rule(error_at=STEPS, crash_at=st.none() | STEPS)
    def meet_an_error_and_perhaps_a_crash(self, error_at, crash_at):
        def play():
            with faults(error_at, crash_at):
                self.office.wait(SETTLE)
                self.office.wait(LINGER)

        in_child(self.office, play)
        self.office.now += SETTLE + LINGER
        self.office.restart()

    @invariant()
    def nothing_is_lost_doubled_or_delivered_in_part(self):
        found = self.collected + [
            (name, p.read_bytes()) for name in OUTPUTS for p in self.documents(name)
        ]
        out = Counter(data for folder, data in found if folder == "text")
        waiting = {
            path.read_bytes() for path in self.office.root.glob(".scanfold/arrivals/*/source")
        }
        assert self.owed <= {data for _, data in found} | waiting
        assert set(out) <= self.whole
        assert all(times == 1 or data in self.may_repeat for data, times in out.items())
        assert self.whole.isdisjoint(data for folder, data in found if folder == "failed")

    def teardown(self):
        with self.folder:
            for _ in range(6):
                self.wait(GIVE_UP)
            self.office.close()
            assert self.office.holds("inbox") == self.office.debris() == []
            self.nothing_is_lost_doubled_or_delivered_in_part()


TestIntake = Intake.TestCase
TestIntake.settings = settings(
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=int(os.environ.get("EXAMPLES", 25)),
    stateful_step_count=25,
    suppress_health_check=list(HealthCheck),
)
