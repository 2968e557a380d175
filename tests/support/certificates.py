"""A throwaway certificate authority, and certificates signed by it."""

import ipaddress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


class Authority:
    def __init__(self, folder):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.file = self.folder / "ca.pem"
        self._key = ec.generate_private_key(ec.SECP256R1())
        own = self._sign("Test CA", self._key, x509.BasicConstraints(ca=True, path_length=0), 30)
        self.file.write_bytes(own.public_bytes(PEM))

    def issue(self, name, days_left=30, host="127.0.0.1"):
        """The files of a certificate for that IP address or localhost, and of its key."""
        key = ec.generate_private_key(ec.SECP256R1())
        named = x509.DNSName(host) if host == "localhost" else x509.IPAddress(ipaddress.ip_address(host))
        hosts = x509.SubjectAlternativeName([named])
        certificate_file, key_file = self.folder / f"{name}.crt", self.folder / f"{name}.key"
        certificate_file.write_bytes(self._sign(name, key, hosts, days_left).public_bytes(PEM))
        key_file.write_bytes(
            key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        )
        return certificate_file, key_file

    def _sign(self, name, key, extension, days_left):
        now = datetime.now(UTC)
        return (
            x509.CertificateBuilder()
            .subject_name(x509.Name.from_rfc4514_string(f"CN={name}"))
            .issuer_name(x509.Name.from_rfc4514_string("CN=Test CA"))
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(now - timedelta(days=10))
            .not_valid_after(now + timedelta(days=days_left))
            .add_extension(extension, critical=False)
            .sign(self._key, hashes.SHA256())
        )
