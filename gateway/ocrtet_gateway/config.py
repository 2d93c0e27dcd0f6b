"""The gateway's settings. Each field is a flag, and an `OCRTET_*` variable."""

from __future__ import annotations

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from ocrtet_client.limits import MAX_PIXELS, MAX_UPLOAD_BYTES


class Limits(BaseModel):
    """The limits that both the gateway and the ensemble enforce."""

    max_upload_bytes: int = Field(
        default=MAX_UPLOAD_BYTES, gt=0, description="The largest upload, in bytes."
    )
    max_pixels: int = Field(default=MAX_PIXELS, gt=0, description="The most pixels in a page.")


class JobsConfig(BaseModel):
    no_jobs: bool = Field(default=False, description="Take no jobs, and so store nothing.")
    data_dir: Path | None = Field(
        default=None, description="Where jobs are kept; by default ~/.local/share/ocrtet."
    )
    jobs_database: str | None = Field(
        default=None,
        pattern=r"^(postgres(ql)?(\+psycopg)?://|sqlite:///.)",
        repr=False,
        description="A postgresql:// URL, for gateways that share jobs; by default SQLite.",
    )
    jobs_store: str | None = Field(
        default=None, description="A folder or s3://BUCKET/PREFIX for jobs' files and pages."
    )
    jobs_source: list[str] = Field(
        default=[], description="A folder or s3://BUCKET/PREFIX from which jobs may read files."
    )
    jobs_target: list[str] = Field(
        default=[], description="A folder or s3://BUCKET/PREFIX to which jobs may write results."
    )
    jobs_expiry_days: float = Field(
        default=7, gt=0, le=36_500, description="Days after which a finished job is deleted."
    )
    jobs_max_bytes: int = Field(
        default=50 << 30, gt=0, description="Bytes in the store above which jobs are refused."
    )
    jobs_max_files: int = Field(default=100_000, gt=0, description="The most files in a job.")
    jobs_max_pages: int = Field(default=20_000, gt=0, description="The most pages in a job's file.")
    jobs_worker_timeout: float = Field(
        default=30, ge=1, description="Seconds of silence after which a gateway's files move on."
    )
    webhook_host: list[str] = Field(
        default=[], description="A HOST[:PORT] to which jobs may send webhooks."
    )
    webhook_secret: list[str] = Field(
        default=[], repr=False, description="The secret that signs webhooks, as whsec_BASE64."
    )


class GatewayConfig(Limits, JobsConfig):
    host: str = Field(default="127.0.0.1", description="The address to listen on.")
    port: int = Field(default=8080, ge=0, le=65535, description="The port; 0 takes a free one.")
    api_key: list[str] = Field(default=[], repr=False, description="A key that callers may use.")
    api_key_file: Path | None = Field(
        default=None,
        description="A file of keys, one per line: KEY [name=NAME] [max_pages_in_flight=N].",
    )
    no_key: bool = Field(
        default=False, description="Listen beyond loopback even if no key is set, open to all."
    )
    allowed_host: list[str] = Field(
        default=[], description="Another Host name that a server with no key accepts."
    )
    triton_key: str | None = Field(
        default=None,
        repr=False,
        description="The key for Triton's ports; by default the first key.",
    )
    tls_cert: Path | None = Field(default=None, description="The certificate chain, for HTTPS.")
    tls_key: Path | None = Field(default=None, description="The certificate's private key.")
    cors_origin: list[str] = Field(default=[], description="An origin that browsers may call from.")
    fetch_host: list[str] = Field(
        default=[], description="A HOST[:PORT] from which the drop-in APIs may fetch files."
    )
    max_pages: int = Field(default=2000, gt=0, description="The most pages read in one request.")
    request_timeout: float = Field(
        default=3600, gt=0, description="Seconds for a whole request, after its upload."
    )
    page_timeout: float = Field(default=300, gt=0, description="Seconds for Triton to read a page.")
    render_timeout: float = Field(default=60, gt=0, description="Seconds to render one page.")
    upload_timeout: float = Field(
        default=30, gt=0, description="Seconds that an upload may stall, or lag behind 16 kB/s."
    )
    max_pages_in_flight: int = Field(
        default=0, ge=0, description="Pages in each Triton at once; 0 follows the cores."
    )
    max_bytes_in_flight: int = Field(
        default=1 << 30, gt=0, description="Bytes of all the uploads held at once."
    )
    queue_timeout: float = Field(
        default=15, ge=0, description="Seconds that a request may wait to be admitted."
    )
    max_connections: int = Field(default=1000, gt=0, description="Connections open at once.")
    header_timeout: float = Field(
        default=10, gt=0, description="Seconds for a new connection to send its headers."
    )
    drain_timeout: float = Field(
        default=60, ge=0, description="Seconds for requests to finish after SIGTERM."
    )
    log_format: Literal["text", "json"] = Field(
        default="text", description="The format of the log."
    )
