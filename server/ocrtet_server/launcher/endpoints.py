"""The addresses that Triton listens on, and the keys and TLS that protect them."""

from __future__ import annotations

import secrets
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from ocrtet_client import SetupError
from ocrtet_client.triton import KEY_NAME, key_in_ascii
from ocrtet_gateway.http.sockets import check_certificate, claim_port, refuse_beyond_loopback
from ocrtet_server.config import TritonPorts, TritonTls

_ADMIN_APIS = "model-repository,shared-memory,trace,logging"
_INFERENCE_APIS = "inference,metadata,model-config,statistics"  # health stays open, for probes
_LOOPBACK = {"0.0.0.0": "127.0.0.1", "::": "::1"}


class Endpoints:
    def __init__(
        self, ports: TritonPorts, tls: TritonTls, key: str | None, no_key: bool = False
    ) -> None:
        check_certificate(tls.triton_tls_cert, tls.triton_tls_key, "--triton-tls")
        if tls.triton_tls_ca and not tls.triton_tls_cert:
            raise SetupError("--triton-tls-ca needs --triton-tls-cert and --triton-tls-key too.")
        self._tls, self.key = tls, key
        if not (key or tls.triton_tls_ca or no_key):
            refuse_beyond_loopback(ports.triton_host, "--triton-host")
        self.admin_key = ports.triton_admin_key or secrets.token_hex(16)
        # Triton's HTTP has no TLS, so it stays on loopback whenever gRPC requires TLS.
        plain_host = "127.0.0.1" if tls.triton_tls_cert else ports.triton_host
        hosts = {"grpc": ports.triton_host, "http": plain_host, "metrics": ports.triton_host}
        self._bound: dict[str, tuple[str, int]] = {}
        with ExitStack() as claims:
            for kind, host in hosts.items():
                port = getattr(ports, f"triton_{kind}_port")
                claimed = claims.enter_context(claim_port(host, port, f"--triton-{kind}-port"))
                self._bound[kind] = claimed.getsockname()[:2]

    def address(self, kind: str) -> str:
        """Where this machine reaches Triton's `grpc`, `http` or `metrics`."""
        host, port = self._bound[kind]
        return f"{_bracketed(_LOOPBACK.get(host, host))}:{port}"

    def key_arguments(self) -> list[str]:
        arguments = [
            f"--grpc-restricted-protocol={_ADMIN_APIS}:admin={self.admin_key}",
            f"--http-restricted-api={_ADMIN_APIS}:admin={self.admin_key}",
        ]
        if self.key:
            arguments += [
                f"--grpc-restricted-protocol={_INFERENCE_APIS}:{KEY_NAME}={key_in_ascii(self.key)}",
                f"--http-restricted-api={_INFERENCE_APIS}:Authorization=Bearer {self.key}",
            ]
        return arguments

    def arguments(self) -> list[str]:
        arguments = []
        for kind, (host, port) in self._bound.items():
            host = _bracketed(host) if kind == "grpc" else f"ipv6:{host}" if ":" in host else host
            arguments += [f"--{kind}-address={host}", f"--{kind}-port={port}"]
        tls = self._tls
        if tls.triton_tls_cert and tls.triton_tls_key:
            arguments += [
                "--grpc-use-ssl=true",
                f"--grpc-server-cert={tls.triton_tls_cert.absolute()}",
                f"--grpc-server-key={tls.triton_tls_key.absolute()}",
            ]
        if tls.triton_tls_ca:
            arguments += [
                "--grpc-use-ssl-mutual=true",
                f"--grpc-root-cert={tls.triton_tls_ca.absolute()}",
            ]
        return arguments

    def own_tls(self) -> dict[str, Any] | None:
        """For calling our own Triton: its certificate is both the CA and the client's."""
        certificate = self._tls.triton_tls_cert
        if not certificate:
            return None
        settings = caller_tls(self._tls.model_copy(update={"triton_tls_ca": certificate})) or {}
        return settings | {"server_name": _first_name(certificate)}


def caller_tls(tls: TritonTls) -> dict[str, Any] | None:
    """tritonclient's arguments for calling a Triton with these files."""
    check_certificate(tls.triton_tls_cert, tls.triton_tls_key, "--triton-tls")
    files = {
        "root_certificates": tls.triton_tls_ca,
        "certificate_chain": tls.triton_tls_cert,
        "private_key": tls.triton_tls_key,
    }
    given = {name: str(path) for name, path in files.items() if path}
    return {"ssl": True, **given} if given else None


def _first_name(certificate: Path) -> str:
    """The first host name that the certificate is valid for."""
    from cryptography import x509  # slow to import, and needed only with TLS

    fields = x509.load_pem_x509_certificate(certificate.read_bytes())
    names: list[object] = []
    with suppress(x509.ExtensionNotFound):
        others = fields.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
        names += [x.value for x in others if isinstance(x, (x509.DNSName, x509.IPAddress))]
    names += [x.value for x in fields.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)]
    return str(names[0]).replace("*", "any") if names else "localhost"


def _bracketed(host: str) -> str:
    return f"[{host}]" if ":" in host else host
