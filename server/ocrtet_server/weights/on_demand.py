"""The networks that a step fetches when a request first needs them: scripts, and structure."""

from __future__ import annotations

import logging
from functools import cache
from pathlib import Path

from ocrtet.system.files import sha256_of
from ocrtet.weights.on_demand import SEND_AGAIN
from ocrtet.weights.registry import HubFile
from ocrtet_client import SetupError
from ocrtet_server.config import WeightsConfig, from_environment
from ocrtet_server.weights.catalogue import NETWORKS, RECOGNIZERS
from ocrtet_server.weights.download import DownloadFailed, impatiently
from ocrtet_server.weights.locating import file_in
from ocrtet_server.weights.prepare import converted_in, folder_for

log = logging.getLogger("ocrtet")


def fetch_for_request(name: str, title: str) -> Path:
    """Download and prepare the network. This runs in a step's process.

    Callers see the error, so only the log gets the server's paths and its mirror's address.
    """
    file = _published_file(name).name
    try:
        with impatiently():
            return folder_for(name, from_environment(WeightsConfig, languages=[]))
    except (SetupError, OSError) as error:
        if isinstance(error, DownloadFailed):
            cause = "could not be downloaded"
            remedy = (
                f"{SEND_AGAIN} when the server can reach the hub, or put "
                f"{file} in its --weights-dir, or give it a cache that `ocrtet prepare` has filled."
            )
        elif isinstance(error, OSError):
            cause = f"could not be stored ({error.strerror})"
            remedy = (
                f"{SEND_AGAIN} when the server's --cache-dir can be written, or has been filled by "
                "`ocrtet prepare`."
            )
        else:
            cause, remedy = f"could not be prepared from {file}", "The server's log says why."
        details = error.causes if isinstance(error, DownloadFailed) else error
        _warn_once(f"{title} {cause}: {details}")
        raise SetupError(f"{title} {cause}. {remedy}") from None


def digest_of(name: str, config: WeightsConfig) -> str:
    """The SHA-256 of the weights that would be loaded, whether or not they have been fetched."""
    if entry := converted_in(config).networks.get(name):
        return entry.recipe
    file = _published_file(name)
    own = file_in(config.weights_dir, file)
    return sha256_of(own) if own else file.sha256


def _published_file(name: str) -> HubFile:
    return RECOGNIZERS[name].file if name in RECOGNIZERS else NETWORKS[name].files[0]


@cache
def _warn_once(message: str) -> None:
    log.warning("%s", message)
