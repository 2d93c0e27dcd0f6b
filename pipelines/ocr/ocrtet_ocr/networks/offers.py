"""What the launcher tells the recognise step about the recognisers that it may load on demand."""

from __future__ import annotations

from pydantic import BaseModel, TypeAdapter

from ocrtet_ocr.networks.profiles import Profile


class Offer(BaseModel):
    model: str
    profile: Profile
    sha256: str = ""
    """Of its weights, so that the server's fingerprint changes with them."""
    problem: str = ""
    """Set if it is known that this server cannot load it."""


OFFERS = TypeAdapter(dict[str, Offer])
"""The parameter `on_demand_recognizers`: JSON, by the name of each network."""
