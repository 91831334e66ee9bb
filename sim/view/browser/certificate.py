"""The certificate for HTTPS, which WebXR needs on any address but loopback. It is made once, and signs itself."""

import datetime
import ipaddress
import ssl
from contextlib import suppress
from pathlib import Path

import platformdirs
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from sim.errors import InputError
from sim.files.whole_file import locked, write_whole
from sim.view.browser.access import lan_addresses, own_names

LIFETIME = datetime.timedelta(days=820)  # Apple's systems refuse more than 825
DAY = datetime.timedelta(days=1)
PEM = serialization.Encoding.PEM


def certificate_path() -> Path:
    """The file has the private key too, so only its owner may open its folder."""
    return platformdirs.user_data_path("glovesim", appauthor=False) / "https" / "certificate.pem"


def load_certificate() -> tuple[ssl.SSLContext, x509.Certificate]:
    """Beside it goes a .crt file with no key, for a device to trust."""
    path, context = certificate_path(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with locked(path):
        path.parent.chmod(0o700)
        try:
            if _needs_making(path):
                write_whole(path, _new_key_and_certificate(), overwrite=True)
                path.chmod(0o600)
            context.load_cert_chain(path)
            certificate = x509.load_pem_x509_certificate(path.read_bytes())
            write_whole(path.with_suffix(".crt"), certificate.public_bytes(PEM), overwrite=True)
            return context, certificate
        except (ValueError, OSError):
            raise InputError(f"{path}: not a key and its certificate; delete it, and a new one is made") from None


def fingerprint(certificate: x509.Certificate) -> str:
    return certificate.fingerprint(hashes.SHA256()).hex()


def _needs_making(path: Path) -> bool:
    with suppress(FileNotFoundError):
        expires = x509.load_pem_x509_certificate(path.read_bytes()).not_valid_after_utc
        return expires < datetime.datetime.now(datetime.UTC) + DAY
    return True


def _new_key_and_certificate() -> bytes:
    key, start = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC) - DAY
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "glovesim")])
    names: list[x509.GeneralName] = [x509.DNSName(name) for name in ("localhost", *own_names())]
    names += [x509.IPAddress(ipaddress.ip_address(address)) for address in ("127.0.0.1", *lan_addresses())]
    serial = x509.random_serial_number()
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), serial, start, start + LIFETIME)
        .add_extension(x509.SubjectAlternativeName(names), critical=False)
        .add_extension(x509.BasicConstraints(ca=False, path_length=None), critical=True)
        .add_extension(x509.ExtendedKeyUsage([x509.ExtendedKeyUsageOID.SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    private = key.private_bytes(PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    return private + certificate.public_bytes(PEM)
