"""What browsers get: the page at /, its modules, and /docs."""

from __future__ import annotations

import json
from dataclasses import asdict
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse, Response

from ocrtet_client.formats import FORMATS
from ocrtet_gateway.http.keys import offered_key

WEB = Path(__file__).parents[1] / "web"
_POLICY = "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'"
_SWAGGER = "static-offline-docs"

router = APIRouter(include_in_schema=False)


@router.get("/")
async def page() -> Response:
    return FileResponse(WEB / "index.html", headers={"Content-Security-Policy": _POLICY})


@router.get("/static/formats.js")
async def formats() -> Response:
    listed = json.dumps({name: asdict(format) for name, format in FORMATS.items()})
    return Response(f"export default {listed};", media_type="text/javascript")


@router.get("/docs")
async def docs(request: Request) -> Response:
    """The browser has asked for the key already, so the page starts with it filled in."""
    markup = get_swagger_ui_html(
        openapi_url="openapi.json",
        title="ocrtet",
        swagger_js_url=f"{_SWAGGER}/swagger-ui-bundle.js",
        swagger_css_url=f"{_SWAGGER}/swagger-ui.css",
        swagger_favicon_url=f"{_SWAGGER}/favicon.png",
        swagger_ui_parameters={"validatorUrl": None},  # or the page calls validator.swagger.io
    )
    text = bytes(markup.body).decode()
    key = offered_key("/docs", request.headers.get("authorization", "")).decode("latin-1")
    if key and request.app.state.has_keys:
        literal = json.dumps(key).replace("<", "\\u003c")
        filling = f'onComplete: () => ui.preauthorizeApiKey("HTTPBearer", {literal}),'
        text = text.replace("SwaggerUIBundle({", "SwaggerUIBundle({" + filling, 1)
    return HTMLResponse(text, headers={"Cache-Control": "no-store"})
