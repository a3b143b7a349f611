"""The cluster's certificates. Whoever holds them can run code on every member."""

from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from scanfold.config import Cluster
from scanfold.errors import UsageError
from scanfold.storage import durable

AUTHORITY, CERTIFICATE, KEY = "authority.pem", "certificate.pem", "key.pem"
AUTHORITY_NAME = "scanfold authority"
LIFETIME = timedelta(days=3650)
CLOCK_ERROR = timedelta(days=1)
NEEDS_EXTRA = "A cluster needs Dask. Install scanfold with its extra: pip install '.[cluster]'."


def make_certificates(folder: Path) -> None:
    """Write one set for all members. The authority's key is thrown away, so it signs no other."""
    try:
        from cryptography import x509
        from cryptography.hazmat.primitives import hashes, serialization
        from cryptography.hazmat.primitives.asymmetric import ec
    except ImportError:
        raise UsageError(NEEDS_EXTRA) from None

    def certificate(name: str, key: ec.EllipticCurvePrivateKey) -> bytes:
        now, is_authority = datetime.now(UTC), key is authority
        builder = (
            x509.CertificateBuilder()
            .issuer_name(x509.Name.from_rfc4514_string(f"CN={AUTHORITY_NAME}"))
            .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
        )
        signer = x509.AuthorityKeyIdentifier.from_issuer_public_key(authority.public_key())
        usage = x509.KeyUsage(True, False, False, False, False, is_authority, False, False, False)
        signed = (
            builder.not_valid_before(now - CLOCK_ERROR)
            .not_valid_after(now + LIFETIME)
            .add_extension(x509.BasicConstraints(is_authority, None), critical=True)
            .add_extension(usage, critical=True)
            .add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), False)
            .add_extension(signer, critical=False)
            .sign(authority, hashes.SHA256())
        )
        return signed.public_bytes(serialization.Encoding.PEM)

    authority, member = (ec.generate_private_key(ec.SECP256R1()) for _ in range(2))
    form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    files = {
        AUTHORITY: certificate(AUTHORITY_NAME, authority),
        CERTIFICATE: certificate("scanfold member", member),
        KEY: member.private_bytes(*form, serialization.NoEncryption()),
    }
    if any((folder / name).exists() for name in files):
        raise UsageError(f"{folder} holds certificates already. Name a new folder.")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    with durable.opened_folder(folder) as descriptor:
        for name, data in files.items():
            durable.create(descriptor, name, [data])


def security(settings: Cluster) -> Any:
    """Return Dask's settings for mutual TLS, or raise UsageError."""
    try:
        from distributed.security import Security
    except ImportError:
        raise UsageError(NEEDS_EXTRA) from None
    if not settings.address or not settings.certificates:
        raise UsageError("Set cluster.address and cluster.certificates.")
    authority, certificate, key = (
        str(settings.certificates / n) for n in (AUTHORITY, CERTIFICATE, KEY)
    )
    own = {
        f"tls_{role}_{kind}": path
        for role in ("client", "scheduler", "worker")
        for kind, path in (("cert", certificate), ("key", key))
    }
    made = Security(require_encryption=True, tls_ca_file=authority, **own)
    try:
        made.get_connection_args("client")
    except OSError as error:
        remedy = "Make them with `scanfold cluster certificates`, and let this user read them."
        raise UsageError(
            f"The certificates in {settings.certificates} cannot be used "
            f"({error.strerror}). {remedy}"
        ) from None
    return made
