from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


class Authority:
    """A private certificate authority. Whoever trusts the file at `path` trusts what it signs."""

    def __init__(self, path):
        self.path = path
        self.key = ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name.from_rfc4514_string(f"CN={path.stem}")
        builder = _builder(self.name, self.key, self, days_left=1)
        builder = builder.add_extension(x509.BasicConstraints(ca=True, path_length=None), critical=True)
        signs_only_certificates = x509.KeyUsage(*[False] * 5, True, *[False] * 3)
        builder = builder.add_extension(signs_only_certificates, critical=True)
        path.write_bytes(builder.sign(self.key, hashes.SHA256()).public_bytes(serialization.Encoding.PEM))


def write_certificate(path, *, authority=None, address="127.0.0.1", days_left=1):
    """A certificate for the address, with its key. Without an authority, it is self-signed."""
    key = ec.generate_private_key(ec.SECP256R1())
    builder = _builder(x509.Name.from_rfc4514_string("CN=receiver"), key, authority, days_left=days_left)
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.IPAddress(ip_address(address))]), critical=False)
    certificate = builder.sign(authority.key if authority else key, hashes.SHA256())
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(certificate.public_bytes(pem) + private)


def _builder(name, key, authority, *, days_left):
    issuer, signer = (authority.name, authority.key) if authority else (name, key)
    end = datetime.now(UTC) + timedelta(days=days_left)
    builder = x509.CertificateBuilder(
        issuer, name, key.public_key(), x509.random_serial_number(), end - timedelta(days=2), end
    )
    # Python 3.13 and later ask for both.
    builder = builder.add_extension(x509.SubjectKeyIdentifier.from_public_key(key.public_key()), critical=False)
    return builder.add_extension(x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.public_key()), False)
