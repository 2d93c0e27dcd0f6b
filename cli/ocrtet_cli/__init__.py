"""The `ocrtet` command."""

from ocrtet_client.moved import forward_modules

forward_modules(
    __name__,
    {"ocrtet_server": "ascend config launcher repository weights"},
    renamed={
        "ascend.agreement": "ocrtet_server.doctor.agreement",
        "ascend.doctor": "ocrtet_server.doctor",
        "weights.builders": "ocrtet_ocr.networks.builders",
    },
)
