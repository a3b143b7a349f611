"""`scanfold doctor`. It changes nothing, and needs no daemon to be running or stopped."""

import os
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Literal

from scanfold import languages
from scanfold.cli.terminal import printable
from scanfold.cli.text import read_file
from scanfold.cli.workshop import in_workshop
from scanfold.config import Config, Folders
from scanfold.errors import DocumentError, TroubleError, UsageError
from scanfold.read import models
from scanfold.sample import PHRASES, sample_scan
from scanfold.service import notices
from scanfold.service.checks import check_settings
from scanfold.storage import layout

Finding = tuple[Literal["ok", "warn", "FAIL"], str]
LOW_SPACE, NO_SPACE = 2**30, 2**23


def examine(load: Callable[[], Config]) -> int:
    failed = False
    for level, message in _findings(load):
        print(f"{level:<5} {printable(message)}", flush=True)
        failed |= level == "FAIL"
    print("\nscanfold cannot work until each FAIL is fixed." if failed else "\nscanfold can work.")
    return int(failed)


def _findings(load: Callable[[], Config]) -> Iterator[Finding]:
    try:
        config = load()
        layout.check_nesting(config)
    except UsageError as error:
        yield "FAIL", str(error)
        return
    for check in (_settings, _folders, _space, _models, _language_data, _one_page):
        try:
            yield from check(config)
        except (UsageError, TroubleError, DocumentError, OSError) as error:
            yield "FAIL", str(error)


def _settings(config: Config) -> Iterator[Finding]:
    check_settings(config)
    if config.notify.urls:
        notices.senders(config)
    yield "ok", "The config is valid."
    if config.passwords_file and config.passwords_file.stat().st_mode & stat.S_IROTH:
        yield "warn", f"Everybody can read the passwords. Run: chmod o-r {config.passwords_file}"
    if config.output.pdfa and not shutil.which("gs"):
        yield (
            "warn",
            "Some files convert to PDF/A only through Ghostscript. Install version 10.03 or later.",
        )


def _folders(config: Config) -> Iterator[Finding]:
    for name in Folders.model_fields:
        path = config.folder(name)
        nearest = _nearest(path)
        fix = f"Give this user access, or move it with folders.{name}."
        if not nearest.is_dir():
            yield "FAIL", f"{nearest} is not a folder. Remove it, or set folders.{name}."
        elif os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
            yield (
                "ok",
                f"{path} " + ("is writable." if nearest == path else "will be made at start."),
            )
        elif name == "inbox" and nearest == path and os.access(path, os.R_OK | os.X_OK):
            yield "warn", f"{path} is read-only, so delivered files will stay in it. {fix}"
        else:
            yield "FAIL", f"{path} is not writable. {fix}"
    if (
        os.geteuid() == 0
        and config.folder("state").exists()
        and (owner := config.folder("state").owner()) != "root"
    ):
        yield (
            "warn",
            f"These checks ran as root, but the daemon runs as {owner}. Run them with: sudo -u {owner}",
        )


def _space(config: Config) -> Iterator[Finding]:
    places = [
        *(_nearest(config.folder(name)) for name in ("state", *layout.OUTPUTS)),
        Path(tempfile.gettempdir()),
    ]
    for place in {place.stat().st_dev: place for place in reversed(places)}.values():
        free = shutil.disk_usage(place).free
        message = f"{free / 2**30:,.1f} GB are free at {place}."
        if free >= LOW_SPACE:
            yield "ok", message
        else:
            yield (
                "warn" if free >= NO_SPACE else "FAIL",
                f"{message} Free some, or set output.keep_originals_days.",
            )


def _nearest(path: Path) -> Path:
    return next(place for place in (path, *path.parents) if os.path.exists(place))


def _models(config: Config) -> Iterator[Finding]:
    for name in (models.DETECTOR, models.RECOGNISER, models.FLIP_CLASSIFIER):
        models.model_path(name)
    yield "ok", "The PP-OCR models are there: Latin, Chinese and Japanese can be read."


def _language_data(config: Config) -> Iterator[Finding]:
    have = languages.installed()
    if have:
        yield "ok", f"Tesseract's data in {languages.data_folder()}: {' '.join(have)}."
    if os.environ.get("TESSDATA_PREFIX") and not have:
        yield (
            "warn",
            "TESSDATA_PREFIX names a folder without language data. Unset it, or correct it.",
        )
    if "eng" not in have:
        yield (
            "warn",
            "Without English data, Latin pages take about half as long again. Install tesseract-ocr-eng.",
        )
    scripts = {languages.SCRIPT_OF[language] for language in have} | {languages.LATIN}
    for language in languages.ADVISED:
        if (script := languages.SCRIPT_OF[language]) not in scripts:
            yield (
                "warn",
                f"{script.title()} pages cannot be read, and go to review. Install {languages.package(language)}.",
            )


def _one_page(config: Config) -> Iterator[Finding]:
    config = config.model_copy(update={"workers": 1})
    with layout.scratch_space() as scratch:
        (file := scratch / "sample.pdf").write_bytes(sample_scan())
        began = time.monotonic()
        pages, outcome = in_workshop(config, lambda workshop: read_file(workshop, file))
    if any(phrase in pages[0] for phrase in PHRASES):
        yield (
            "ok",
            f"A sample page went through OCR in {time.monotonic() - began:.1f} s, start-up included.",
        )
    elif pages[0]:
        yield (
            "warn",
            "A sample page in English, Chinese and Japanese was misread. Check ocr.engine and ocr.languages.",
        )
    else:
        why = (
            outcome.concerns[0].message
            if outcome.concerns
            else "Check the settings under ocr and classify."
        )
        yield "FAIL", f"A sample page could not be read. {why}"
