"""Writes and loads the cluster's certificates. Whoever has them can run code on every machine."""

from pathlib import Path
from typing import Any

from scanfold.config import Cluster
from scanfold.disk import durable
from scanfold.errors import UsageError

AUTHORITY, CERTIFICATE, KEY = "authority.pem", "certificate.pem", "key.pem"
NEEDS_EXTRA = "A cluster needs Dask. Install scanfold with its extra: pip install '.[cluster]'."


def make_certificates(folder: Path) -> None:
    """Write a new set of certificates to a folder. Only this user can read them."""
    try:
        from scanfold.workers.cluster.certificates import new_set
    except ImportError:
        raise UsageError(NEEDS_EXTRA) from None
    result = new_set()
    files = {AUTHORITY: result.authority, CERTIFICATE: result.certificate, KEY: result.key}
    if any((folder / name).exists() for name in files):
        raise UsageError(f"{folder} holds certificates already. Name a new folder.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with durable.opened_folder(folder) as descriptor:
        for name, data in files.items():
            durable.create(descriptor, name, [data])
        durable.sync(descriptor)


def security(settings: Cluster) -> Any:
    """Return Dask's settings for mutual TLS, or raise UsageError."""
    try:
        from distributed.security import Security
    except ImportError:
        raise UsageError(NEEDS_EXTRA) from None
    folder = settings.certificates
    if not settings.address or not folder:
        raise UsageError("Set cluster.address and cluster.certificates.")
    files = {"tls_ca_file": str(folder / AUTHORITY)}
    for role in ("client", "scheduler", "worker"):
        files[f"tls_{role}_cert"] = str(folder / CERTIFICATE)
        files[f"tls_{role}_key"] = str(folder / KEY)
    result = Security(require_encryption=True, **files)
    try:
        result.get_connection_args("client")
    except OSError as error:
        raise UsageError(
            f"The certificates in {folder} cannot be used ({error.strerror}). "
            "Make them with `scanfold cluster certificates`, and let this user read them."
        ) from None
    return result
