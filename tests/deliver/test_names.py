"""Names that the target refuses, and names that are taken."""

import ctypes
import errno
import os
import re

import pytest

from scanfold.disk import durable, free_names
from tests.support.making import scan, text_pdf
from tests.support.office import LINGER


@pytest.fixture(params=[errno.EINVAL, errno.ENOENT], ids=["exFAT", "SMB"])
def refusing(request, monkeypatch):
    """Have the calls that make a name refuse those that match a pattern, as a file system would."""

    def install(pattern):
        real_mkdir, real_rename = os.mkdir, durable._libc.renameat2

        def mkdir(name, *arguments, dir_fd=None):
            if dir_fd is not None and re.search(pattern, name):
                raise OSError(request.param, os.strerror(request.param), name)
            real_mkdir(name, *arguments, dir_fd=dir_fd)

        def renameat2(folder, name, target, new_name, flags):
            if re.search(pattern, os.fsdecode(new_name)):
                ctypes.set_errno(request.param)
                return -1
            return real_rename(folder, name, target, new_name, flags)

        monkeypatch.setattr(os, "mkdir", mkdir)
        monkeypatch.setattr(durable._libc, "renameat2", renameat2)

    return install


@pytest.mark.parametrize(
    ("refused", "name", "expected"),
    [
        ('[:?"]', 'Re: post/10:15 "合同"?.pdf', "Re%3A post/10%3A15 %22合同%22%3F.pdf"),
        (r"(?i)^con\.|\.$", "etc./CON.pdf", "etc%2E/%43ON.pdf"),
        (".{144}", "n" * 200 + ".pdf", "n" * 100 + ".pdf"),
        ("[^ -~]", "Café.pdf", "Caf%C3%A9.pdf"),
    ],
)
def test_a_name_that_the_target_refuses_is_spelt_another_way(
    office, refusing, refused, name, expected
):
    refusing(refused)
    report = office.process(scan("A letter"), name).report
    assert report["output"]["name"] == report["source"]["original"] == expected
    office.wait(LINGER)
    assert office.holds("inbox") == office.debris() == []


def test_a_name_that_the_target_takes_stays(office):
    assert office.process(text_pdf("A letter"), "Re: post/10:15.pdf").path.name == "10:15.pdf"


def test_many_namesakes_in_another_case_are_listed_once(office, monkeypatch):
    for stem in ["scan", *(f"scan-{number}" for number in range(2, 300))]:
        (office.root / "text" / f"{stem}.pdf").touch()
    real, listings = free_names.FolderNames.relist, []
    monkeypatch.setattr(free_names.FolderNames, "relist", lambda *a: listings.append(1) or real(*a))
    names = [office.process(text_pdf(text), "Scan.pdf").path.name for text in ("One", "Two")]
    assert (names, listings) == (["Scan-300.pdf", "Scan-301.pdf"], [1])
