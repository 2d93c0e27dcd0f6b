"""The flags for jobs, checked before the server starts."""

from __future__ import annotations

import base64
from pathlib import Path

from platformdirs import user_data_path

from ocrtet_client import SetupError
from ocrtet_gateway.config import JobsConfig
from ocrtet_gateway.jobs.storage.location import AllowedLocations, Location

_SQLITE = "sqlite:///"
_HOW_TO_MAKE_A_SECRET = "Make one with: echo whsec_$(openssl rand -base64 32)"
_MIN_SECRET_BYTES = 24


class JobSettings:
    def __init__(self, config: JobsConfig) -> None:
        folder = (config.data_dir or user_data_path("ocrtet")).expanduser().resolve() / "jobs"
        url = config.jobs_database or f"{_SQLITE}{folder}/jobs.sqlite"
        self.sqlite = Path(url.removeprefix(_SQLITE)).resolve() if url.startswith(_SQLITE) else None
        """The database's file, or None for Postgres."""
        self.database_url = url
        self.store = Location.of_flag(config.jobs_store or str(folder / "store"), "--jobs-store")
        private = [self.store, *([Location.parse(str(self.sqlite))] if self.sqlite else [])]
        self.sources = AllowedLocations("--jobs-source", config.jobs_source, private)
        self.targets = AllowedLocations("--jobs-target", config.jobs_target, private)
        self.expiry_seconds = config.jobs_expiry_days * 24 * 3600
        self.webhook_secrets = list(map(_decoded_secret, config.webhook_secret))
        if config.webhook_host and not self.webhook_secrets:
            raise SetupError(f"--webhook-host needs a --webhook-secret. {_HOW_TO_MAKE_A_SECRET}")


def _decoded_secret(text: str) -> bytes:
    try:
        secret = base64.b64decode(text.strip().removeprefix("whsec_") + "==")
    except ValueError:
        secret = b""
    if len(secret) < _MIN_SECRET_BYTES:
        raise SetupError(
            f"A --webhook-secret is whsec_ and at least {_MIN_SECRET_BYTES} random bytes in "
            f"base64. {_HOW_TO_MAKE_A_SECRET}"
        )
    return secret
