"""What browsers get: the web page at /, and the API's description at /docs.

A browser can ask its user for a password but not for a bearer token. So /docs also takes the key
as the password of HTTP Basic authentication.
"""

from __future__ import annotations

import base64
import json
from dataclasses import asdict
from pathlib import Path

from fastapi import APIRouter, Request
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import FileResponse, HTMLResponse, Response

from ocrtet_client import OcrError, Unauthorized
from ocrtet_client.formats import FORMATS
from ocrtet_document.text.languages import LANGUAGES
from ocrtet_gateway.http.call import CurrentCall
from ocrtet_gateway.http.errors import problem_response
from ocrtet_gateway.http.keys import bearer_key

WEB = Path(__file__).parents[2] / "web"
_SWAGGER = "static-offline-docs"
OPEN_PATHS = ("/", "/static/*", f"/{_SWAGGER}/*")
_DOCS_PATHS = ("/docs", "/openapi.json")
_CONTENT_POLICY = "default-src 'self'; img-src 'self' data: blob:; frame-ancestors 'none'"

router = APIRouter(include_in_schema=False)


@router.get("/")
async def page() -> Response:
    return FileResponse(WEB / "index.html", headers={"Content-Security-Policy": _CONTENT_POLICY})


@router.get("/static/formats.js")
async def formats() -> Response:
    return _module({name: asdict(format) for name, format in FORMATS.items()})


@router.get("/static/languages.js")
async def languages() -> Response:
    return _module({tag: language.name for tag, language in LANGUAGES.items()})


def _module(value: object) -> Response:
    return Response(f"export default {json.dumps(value)};", media_type="text/javascript")


@router.get("/docs")
async def docs(call: CurrentCall) -> Response:
    """The browser has already asked for the key, so the page starts with it filled in."""
    markup = get_swagger_ui_html(
        openapi_url="openapi.json",
        title="ocrtet",
        swagger_js_url=f"{_SWAGGER}/swagger-ui-bundle.js",
        swagger_css_url=f"{_SWAGGER}/swagger-ui.css",
        swagger_favicon_url=f"{_SWAGGER}/favicon.png",
        swagger_ui_parameters={"validatorUrl": None},  # or the page calls validator.swagger.io
    )
    text = bytes(markup.body).decode()
    if call.state.keys and (key := offered_key(call.request).decode("latin-1")):
        literal = json.dumps(key).replace("<", "\\u003c")
        fill_in = f'onComplete: () => ui.preauthorizeApiKey("HTTPBearer", {literal}),'
        text = text.replace("SwaggerUIBundle({", "SwaggerUIBundle({" + fill_in, 1)
    return HTMLResponse(text, headers={"Cache-Control": "no-store"})


def offered_key(request: Request) -> bytes:
    scheme, _, value = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() != "basic" or request.scope["path"] not in _DOCS_PATHS:
        return bearer_key(request)
    try:
        return base64.b64decode(value).partition(b":")[2]
    except ValueError:
        return b""


def error_response(error: OcrError, request: Request) -> Response:
    response = problem_response(error, request)
    if isinstance(error, Unauthorized) and request.scope["path"] in _DOCS_PATHS:
        response.headers["WWW-Authenticate"] = 'Basic realm="ocrtet"'
    return response
