"""The `ocrtet` command."""

from ocrtet_client.moved import forward_modules

forward_modules(
    __name__,
    {"ocrtet_server": "ascend config launcher repository weights"},
    renamed={"weights.builders": "ocrtet_ocr.networks.builders"},
)
