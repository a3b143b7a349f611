"""`scanfold doctor`: checks the set-up. It changes nothing, and works beside a running daemon."""

import asyncio
import json
import os
import shutil
import stat
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal, NamedTuple

from scanfold import languages
from scanfold.config import Config, Folders, Section, folder_key
from scanfold.config_file import unknown_variables
from scanfold.config_values import COMMAND_PLACEHOLDERS
from scanfold.disk.access import Access, admits_more_than
from scanfold.disk.mounts import Mounts
from scanfold.disk.permissions import ENTER, LIST, READ, permissions_of
from scanfold.errors import DocumentError, TroubleError, UsageError
from scanfold.followers.outbox import addresses, sender
from scanfold.followers.running import unknown_placeholders
from scanfold.inbox.listing import InboxLister
from scanfold.report import Concern
from scanfold.service.checks import check_settings
from scanfold.state import layout
from scanfold.steps.work import check_engine
from scanfold.threads import Call, HangError
from scanfold.tools.doctor_folders import described_folders
from scanfold.tools.local_runner import LocalRunner, run_locally
from scanfold.tools.text import read_file
from scanfold.types import OUR_SEPARATOR, PATCH_T

LOW_SPACE, NO_SPACE = 2**30, 2**23  # free bytes below which it warns, and fails
FILES_TRIED = 200  # so many inbox files are checked for the permissions that the scanner gives
ACCESS_REMEDY = "If you do not want that, set output.access: folder."


class Finding(NamedTuple):
    """One line of the doctor's output."""

    level: Literal["ok", "warn", "FAIL"]
    message: str


def ok(message: str) -> Finding:
    """Return a finding that needs no action."""
    return Finding("ok", message)


def warn(message: str) -> Finding:
    """Return a finding that scanfold can work with, though not at its best."""
    return Finding("warn", message)


def fail(message: str) -> Finding:
    """Return a finding that keeps scanfold from working."""
    return Finding("FAIL", message)


def findings(load: Callable[[], Config], notify: bool) -> Iterator[Finding]:
    """Check the set-up, and yield each finding. With `notify`, send test notices too."""
    try:
        config = load()
        layout.check_nesting(config)
    except UsageError as error:
        yield fail(str(error))
        return
    hanging = [path for path in map(config.folder, Folders.model_fields) if _hangs(path)]
    yield from (fail(str(HangError(path))) for path in hanging)
    checks = [_settings]
    if not hanging:
        checks += [_folders, _inbox, _profiles, _space]
    checks += [_language_data, _cluster, _one_page]
    if notify:
        checks.append(_test_notices)
    for check in checks:
        try:
            yield from check(config)
        except (UsageError, TroubleError, DocumentError, OSError) as error:
            yield fail(str(error))


def _hangs(path: Path) -> bool:
    return not Call(os.statvfs, path).ends_within(layout.ANSWER_SECONDS)


def _settings(config: Config) -> Iterator[Finding]:
    """Check the config, and warn of settings that are valid but probably not meant."""
    check_settings(config)
    profiles = config.resolved.values()
    yield ok("The config is valid.")
    for variable in unknown_variables():
        yield warn(f"{variable} is not a setting. Unset it, unless a command of yours reads it.")
    for unknown in {
        name for profile in profiles for name in unknown_placeholders(profile.after_delivery)
    }:
        known = ", ".join(f"{{{name}}}" for name in COMMAND_PLACEHOLDERS)
        yield warn(f"after_delivery.command has {unknown}, which is passed as it is. Use {known}.")
    for path in {profile.passwords_file for profile in profiles if profile.passwords_file}:
        if path.stat().st_mode & stat.S_IROTH:
            yield warn(f"Everybody can read the passwords. Run: chmod o-r {path}")
    if config.desk.enabled and config.desk.url and not config.desk.url.startswith("https:"):
        yield warn(
            "desk.url is not HTTPS, so keys and documents cross the network in the clear. "
            "Set desk.certificate and desk.key, or put a proxy with HTTPS in front."
        )
    if any(profile.output.pdfa for profile in profiles) and not shutil.which("gs"):
        yield warn("Some files convert to PDF/A only through Ghostscript. Install 10.03 or later.")


def _cluster(config: Config) -> Iterator[Finding]:
    """Check that the cluster, if one is configured, has workers that can be used."""
    if config.cluster.address:
        from scanfold.workers.cluster.executor import ClusterExecutor

        async def ask(runner: LocalRunner) -> list[Finding]:
            assert isinstance(runner.executor, ClusterExecutor)
            size, remarks = runner.executor.size, runner.executor.remarks
            if remarks:
                return [warn(remark) for remark in remarks]
            return [ok(f"The cluster reads up to {size} pages at once.")]

        yield from run_locally(config.model_copy(update={"workers": 1}), ask, cluster=True)


def _test_notices(config: Config) -> Iterator[Finding]:
    """Send a test notice to each configured address."""
    every_address = list(addresses(config))
    if not every_address:
        yield warn("No test notice was sent, since notify.urls is empty.")
    for address in every_address:
        service = sender(address.url, address.where)
        if service.notify("Notices will arrive here.", "scanfold: test", body_format="text"):
            yield ok(f"A test notice went to {address.where}.")
        else:
            yield warn(f"The service in {address.where} did not accept a test notice. Check it.")


def _folders(config: Config) -> Iterator[Finding]:
    """Check that each folder is writable or can be made, and that none has lost its mount."""
    state = config.folder("state")
    for name in Folders.model_fields:
        if name == "desk" and not config.desk.enabled:
            continue
        path, fix = config.folder(name), f"Give this user access, or move it with folders.{name}."
        nearest = _nearest_existing(path)
        is_writable = os.access(nearest, os.R_OK | os.W_OK | os.X_OK)
        is_foreign = nearest == path and os.geteuid() not in (0, path.stat().st_uid)
        if name == "desk" and (is_foreign or not is_writable):
            yield warn(f"The desk gets no keys unless this user owns {path}. Or set folders.desk.")
        elif not nearest.is_dir():
            yield fail(f"{nearest} is not a folder. Remove it, or set folders.{name}.")
        elif is_writable and nearest == path:
            yield ok(f"{path} is writable.")
        elif is_writable:
            yield ok(f"{path} will be made at start.")
        elif name == "inbox" and nearest == path and os.access(path, os.R_OK | os.X_OK):
            yield warn(f"{path} is read-only, so delivered files will stay in it. {fix}")
        else:
            yield fail(f"{path} is not writable. {fix}")
    owner = state.stat().st_uid if state.exists() else 0
    if os.geteuid() == 0 and owner != 0:
        remedy = f"Run them with: sudo -u '#{owner}'"
        yield warn(f"These checks ran as root, but the daemon runs as another user. {remedy}")
    for name in layout.OUTPUTS:
        Mounts(state, may_learn=False).check(config.folder(name))


def _inbox(config: Config) -> Iterator[Finding]:
    """Say who can read each folder's results, and warn of permissions that look like mistakes."""
    inbox, processed = config.folder("inbox"), config.folder("processed")
    if not inbox.is_dir():
        return
    listing = asyncio.run(InboxLister(inbox).list_all())
    for trouble in listing.troubles(inbox):
        yield warn(f"{trouble} Scans there are not taken. Let scanfold's user in.")
    yield from map(ok, described_folders(config, listing.folders))
    if config.output.access == "folder" or not processed.is_dir():
        return
    way = [permissions_of(processed, ENTER)]
    if admits_more_than(way, Access(own=(permissions_of(inbox, LIST),))):
        yield warn(
            f"{inbox} is open to fewer people than {processed}. Each delivery will be as "
            f"restricted as the inbox, though all can see its name. {ACCESS_REMEDY}"
        )
    for path in islice((name for name in listing.files if "/" not in name), FILES_TRIED):
        with suppress(OSError):
            if admits_more_than(way, Access(own=(permissions_of(inbox / path, READ),))):
                yield warn(
                    f"{inbox / path} is open to fewer people than {processed}, and so will its "
                    f"delivery be. Some scanners write all files so. {ACCESS_REMEDY}"
                )
                return


def _profiles(config: Config) -> Iterator[Finding]:
    """Show the settings that each profile changes, and warn if its folder is missing."""
    general = _flat_settings(config.in_profile(None))
    for name in config.profiles:
        own = _flat_settings(config.in_profile(name)).items()
        changed = [
            f"{key}: {_shown_value(key, value)}" for key, value in own if value != general[key]
        ]
        settings = "; ".join(changed) or "the general settings"
        yield ok(f"In {name.rstrip('/')}/ and below: {settings}.")
        if not _has_folder(config.folder("inbox"), folder_key(name)):
            yield warn(f"The inbox has no folder {name}. Make it, or correct profiles.{name}.")
    listed = {value for profile in config.resolved.values() for value in profile.pages.separators}
    for value in sorted(listed):
        if value != value.upper() and value.upper() in (OUR_SEPARATOR, PATCH_T):
            yield warn(f"A code counts by its exact value. For {value}, list {value.upper()}.")


def _flat_settings(config: Config) -> dict[str, object]:
    """Return all settings under their dotted names, such as "output.name"."""
    flat: dict[str, object] = {}
    for key, value in config.model_dump(mode="json").items():
        if isinstance(getattr(config, key), Section):
            flat |= {f"{key}.{name}": setting for name, setting in value.items()}
        else:
            flat[key] = value
    return flat


def _shown_value(key: str, value: object) -> str:
    """Return a setting's value as JSON. Notice addresses are hidden, as they hold passwords."""
    is_secret = key == "notify.urls" and value
    return "its own" if is_secret else json.dumps(value, ensure_ascii=False)


def _has_folder(top: Path, key: tuple[str, ...]) -> bool:
    """Whether there is a sub-folder that a profile with this `folder_key` applies to."""
    if not key or not top.is_dir():
        return top.is_dir()
    return any(
        _has_folder(path, key[1:]) for path in top.iterdir() if folder_key(path.name) == key[:1]
    )


def _space(config: Config) -> Iterator[Finding]:
    """Check the free space on each disk that scanfold writes to."""
    places = [_nearest_existing(config.folder(name)) for name in ("state", *layout.OUTPUTS)]
    places.append(Path(tempfile.gettempdir()))
    for place in {place.stat().st_dev: place for place in reversed(places)}.values():
        free = shutil.disk_usage(place).free
        message = f"{free / 2**30:,.1f} GB are free at {place}."
        if free >= LOW_SPACE:
            yield ok(message)
        else:
            level = warn if free >= NO_SPACE else fail
            yield level(f"{message} Free some, or set output.keep_originals_days.")


def _nearest_existing(path: Path) -> Path:
    """Return a path if it exists, and otherwise the nearest folder above it that does."""
    return next(place for place in (path, *path.parents) if os.path.exists(place))


def _language_data(config: Config) -> Iterator[Finding]:
    """List Tesseract's installed data, and name the advised packages that are missing."""
    installed = languages.installed()
    if installed:
        yield ok(f"Tesseract's data in {languages.data_folder()}: {' '.join(installed)}.")
    if os.environ.get("TESSDATA_PREFIX") and not installed:
        yield warn("TESSDATA_PREFIX names a folder without language data. Unset it, or correct it.")
    if "eng" not in installed:
        yield warn("Without English data, Latin pages take longer. Install tesseract-ocr-eng.")
    scripts = {languages.SCRIPT_OF[language] for language in installed} | {languages.LATIN}
    for language in languages.ADVISED:
        script, package = languages.SCRIPT_OF[language], languages.package(language)
        if script not in scripts:
            yield warn(
                f"{script.title()} pages cannot be read, and go to review. Install {package}."
            )
    absent = [name for name in languages.ADVISED if name != "eng" and name not in installed]
    latin = [
        languages.package(name) for name in absent if languages.SCRIPT_OF[name] == languages.LATIN
    ]
    if latin:
        yield warn(f"Accents in these languages are read less exactly. Install {' '.join(latin)}.")


def _one_page(config: Config) -> Iterator[Finding]:
    """Send a sample page through OCR, and check the text that comes out."""
    config = config.model_copy(update={"workers": 1})
    began = time.monotonic()
    text, phrases, concerns = run_locally(config, lambda runner: _read_sample(config, runner))
    if any(phrase in text for phrase in phrases):
        seconds = time.monotonic() - began
        yield ok(f"A sample page went through OCR in {seconds:.1f} s, start-up included.")
    elif text:
        remedy = "Check ocr.engine and ocr.languages."
        yield warn(f"A sample page in English, Chinese and Japanese was misread. {remedy}")
    elif concerns:
        yield fail(f"A sample page could not be read. {concerns[0].message}")
    else:
        yield fail("A sample page could not be read. Check the settings under ocr and classify.")


async def _read_sample(
    config: Config, runner: LocalRunner
) -> tuple[str, tuple[str, ...], Sequence[Concern]]:
    """Return the sample's text, the phrases that it should have, and any reasons for doubt."""
    await check_engine(config, runner.pool)  # first, as a worker explains a broken library
    from scanfold.content.sample import PHRASES, sample_scan

    with layout.scratch_space() as scratch:
        file = scratch / "sample.pdf"
        file.write_bytes(sample_scan())
        pages, concerns = await read_file(runner, file)
    return pages[0], PHRASES, concerns
