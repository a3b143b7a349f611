"""Makes a certificate authority, and the one certificate that all machines of a cluster share."""

from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat

AUTHORITY_NAME, MEMBER_NAME = "CN=scanfold authority", "CN=scanfold member"
LIFETIME = timedelta(days=3650)
CLOCK_ERROR = timedelta(days=1)  # they are backdated by this, for a machine whose clock is behind


class CertificateSet(NamedTuple):
    """The files that each machine needs, in PEM format."""

    authority: bytes
    certificate: bytes
    key: bytes


def new_set() -> CertificateSet:
    """Make a set. The authority's key is thrown away, so that it signs no other certificate."""
    authority = ec.generate_private_key(ec.SECP256R1())
    member = ec.generate_private_key(ec.SECP256R1())
    return CertificateSet(
        authority=_certificate(AUTHORITY_NAME, authority, signer=authority),
        certificate=_certificate(MEMBER_NAME, member, signer=authority),
        key=member.private_bytes(Encoding.PEM, PrivateFormat.PKCS8, NoEncryption()),
    )


def _certificate(
    name: str, key: ec.EllipticCurvePrivateKey, signer: ec.EllipticCurvePrivateKey
) -> bytes:
    now, is_authority = datetime.now(UTC), key is signer
    usage = x509.KeyUsage(
        digital_signature=True,
        key_cert_sign=is_authority,
        content_commitment=False,
        key_encipherment=False,
        data_encipherment=False,
        key_agreement=False,
        crl_sign=False,
        encipher_only=False,
        decipher_only=False,
    )
    own_identifier = x509.SubjectKeyIdentifier.from_public_key(key.public_key())
    signers_identifier = x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key())
    certificate = (
        x509.CertificateBuilder()
        .issuer_name(x509.Name.from_rfc4514_string(AUTHORITY_NAME))
        .subject_name(x509.Name.from_rfc4514_string(name))
        .public_key(key.public_key())
        .serial_number(x509.random_serial_number())
        .not_valid_before(now - CLOCK_ERROR)
        .not_valid_after(now + LIFETIME)
        .add_extension(x509.BasicConstraints(ca=is_authority, path_length=None), critical=True)
        .add_extension(usage, critical=True)
        .add_extension(own_identifier, critical=False)
        .add_extension(signers_identifier, critical=False)
        .sign(signer, hashes.SHA256())
    )
    return certificate.public_bytes(Encoding.PEM)
