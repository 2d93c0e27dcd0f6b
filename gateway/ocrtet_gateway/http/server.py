"""Moved to `ocrtet_gateway.server` and `ocrtet_gateway.http.sockets`."""

from ocrtet_gateway.http.sockets import check_certificate, claim_port, refuse_beyond_loopback
from ocrtet_gateway.server import Gateway

__all__ = ["Gateway", "check_certificate", "claim_port", "refuse_beyond_loopback"]
