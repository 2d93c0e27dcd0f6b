"""The HTTP face of ocrtet: uploads, documents, formats, keys and limits. It runs no network."""

from ocrtet_client.moved import forward_modules

forward_modules(
    __name__,
    {
        "ocrtet_gateway.http": "app keys metrics middleware openapi problems query routes server "
        "uploads",
        "ocrtet_gateway.triton": "backend pool",
    },
)
