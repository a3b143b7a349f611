"""What ships beside the code stays true."""

import os
import re
import shutil
import subprocess
import sys
import zipfile

import pytest

from scanfold.config_file import load
from scanfold.errors import ErrorCode
from scanfold.report import Kind, Report, ReviewCode, schema
from tests.support.office import PROJECT
from tests.support.program import SCANFOLD

UNIT = PROJECT / "systemd/scanfold.service"

PAGES = [*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")]


def table_keys(page):
    return set(re.findall(r"^\| `(\w+)`", (PROJECT / "docs" / page).read_text(), re.MULTILINE))


def test_the_published_schema_is_the_reports():
    assert (PROJECT / "docs/report.schema.json").read_text().strip() == schema(), "run: make schema"


def test_every_code_kind_and_field_has_its_line_in_the_docs():
    assert table_keys("errors.md") == {*ErrorCode, *ReviewCode}
    assert table_keys("classification.md") >= set(Kind)
    assert table_keys("report.md") >= set(Report.model_fields)


def anchors_of(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text())
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def test_links_in_the_docs_lead_somewhere():
    links = [
        (page.parent / target if target else page, anchor)
        for page in PAGES
        for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    assert links
    assert [path for path, _ in links if not path.exists()] == []
    assert [link for link in links if link[1] and link[1] not in anchors_of(link[0])] == []


def test_each_config_example_in_the_docs_is_valid(tmp_path):
    examples = [
        example
        for page in PAGES
        for example in re.findall(r"(?s)```yaml\n(.*?)```", page.read_text())
        if not example.startswith((" ", "services:"))  # those are parts of compose.yaml
    ]
    assert len(examples) > 10
    for example in [*examples, (PROJECT / "container/config.yaml").read_text()]:
        (tmp_path / "config.yaml").write_text(example)
        load(tmp_path / "config.yaml")


@pytest.mark.programs("systemd-analyze")
def test_the_unit_is_valid_and_confined(tmp_path):
    (unit := tmp_path / UNIT.name).write_text(
        UNIT.read_text().replace("/opt/scanfold/bin/scanfold", SCANFOLD)
    )
    verified = subprocess.run(
        ["systemd-analyze", "verify", "--recursive-errors=no", unit], capture_output=True
    )
    assert (verified.returncode, verified.stderr) == (0, b"")
    subprocess.run(
        ["systemd-analyze", "security", "--offline=true", "--threshold=20", unit], check=True
    )


@pytest.mark.skipif(os.geteuid() != 0, reason="needs root, to give folders away")
@pytest.mark.programs("systemd-sysusers", "systemd-tmpfiles")
def test_sysusers_and_tmpfiles_lay_out_what_the_unit_needs(tmp_path):
    for kind in ("sysusers", "tmpfiles"):
        (tmp_path / f"etc/{kind}.d").mkdir(parents=True)
        shutil.copy(PROJECT / f"systemd/scanfold.{kind}", tmp_path / f"etc/{kind}.d/scanfold.conf")
    subprocess.run(["systemd-sysusers", f"--root={tmp_path}"], check=True)
    subprocess.run(["systemd-tmpfiles", f"--root={tmp_path}", "--create"], check=True)
    root = load(tmp_path / "etc/scanfold/config.yaml").root
    inbox = (tmp_path / root.relative_to("/") / "inbox").stat()
    assert f"\nReadWritePaths={root}\n" in UNIT.read_text()
    assert f"scans:x:{inbox.st_gid}:scanfold" in (tmp_path / "etc/group").read_text()
    assert inbox.st_mode & 0o7777 == 0o2770


def test_the_wheel_holds_the_whole_package(tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path],
        cwd=PROJECT,
        check=True,
    )
    (wheel,) = tmp_path.glob("*.whl")
    source = PROJECT / "daemon"
    wanted = {
        str(path.relative_to(source))
        for path in source.rglob("*.*")
        if "__pycache__" not in path.parts
    }
    assert {
        name for name in zipfile.ZipFile(wheel).namelist() if name.startswith("scanfold/")
    } == wanted
