import pytest

from ocrtet_server.weights import download


@pytest.fixture(autouse=True)
def _downloads_retry_at_once(monkeypatch):
    """Also forget which hubs an earlier test found unreachable."""
    monkeypatch.setattr(download, "_RETRY_PAUSES", (0, 0))
    monkeypatch.setattr(download, "_unreachable", {})
