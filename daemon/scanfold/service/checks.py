"""Checks the settings before the start. Each failure is a UsageError that names the fix."""

import shutil
import ssl
from pathlib import Path

from scanfold import languages
from scanfold.config import Config
from scanfold.errors import TroubleError, UsageError
from scanfold.followers.outbox import addresses, sender
from scanfold.passwords import read_passwords


def check_settings(config: Config) -> None:
    """Check the files, programs and language data that the settings name."""
    for address in addresses(config):
        sender(address.url, address.where)
    if config.desk.enabled and config.desk.certificate:
        _check_certificate(config.desk.certificate, config.desk.key)
    for name, settings in config.resolved.items():
        try:
            _check_profile(settings)
        except UsageError as error:
            if name is None:
                raise
            raise UsageError(f"profiles.{name}: {error}") from None


def _check_certificate(certificate: Path, key: Path | None) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise UsageError(
            f"Cannot use desk.certificate and desk.key: {error.strerror}. "
            "They should be PEM files that belong together, with no passphrase."
        ) from None


def _check_profile(config: Config) -> None:
    """Check one profile's passwords file, command and language data."""
    try:
        read_passwords(config.passwords_file)
    except TroubleError as error:
        raise UsageError(str(error)) from None
    command = config.after_delivery.command
    if command and not shutil.which(command[0]):
        raise UsageError(
            f"after_delivery.command names no program in {command[0]!r}. "
            "Give each argument its own entry."
        )
    if config.ocr.engine == "scanfold" and not config.ocr.plugins:
        absent = [
            languages.package(name)
            for name in config.ocr.languages
            if name not in languages.installed()
            and languages.SCRIPT_OF[name] not in (languages.LATIN, languages.HAN)
        ]
        if absent:
            remedy = f"Install {' '.join(absent)}."
            raise UsageError(f"ocr.languages names a language whose data is missing. {remedy}")
