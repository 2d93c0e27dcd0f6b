"""All the APIs as one ASGI application."""

from __future__ import annotations

from importlib.metadata import version
from typing import NoReturn

from fastapi import Depends, FastAPI, Request
from fastapi.security import HTTPBearer
from fastapi_offline import FastAPIOffline
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.staticfiles import StaticFiles

from ocrtet_client.exports import CODES_HEADER, SUMMARY_HEADER
from ocrtet_client.page_ranges import COUNT_HEADER
from ocrtet_gateway.api import docling, rapidocr
from ocrtet_gateway.api.azure import routes as azure
from ocrtet_gateway.api.mistral import routes as mistral
from ocrtet_gateway.api.native import browser
from ocrtet_gateway.api.native import routes as native
from ocrtet_gateway.api.paddlex import routes as paddlex
from ocrtet_gateway.http.middleware import RequestMiddleware
from ocrtet_gateway.http.openapi import Problem
from ocrtet_gateway.http.state import AppState

APIS = (native.API, paddlex.API, rapidocr.API, azure.API, mistral.API, docling.API)
_HEADERS_FOR_SCRIPTS = (
    "Location",
    "Operation-Location",
    "Retry-After",
    "Server-Timing",
    "X-Request-ID",
)


def create_app(state: AppState) -> FastAPI:
    app: FastAPI = FastAPIOffline(
        title="ocrtet",
        version=version("ocrtet"),
        docs_url=None,  # native/browser.py serves /docs
        redoc_url=None,
        # This only gives /docs a field for the key. The middleware is what checks it.
        dependencies=[Depends(HTTPBearer(auto_error=False))] if state.keys else [],
    )
    app.state.shared = state
    for api in APIS:
        app.include_router(api.router)
    # FastAPI caches the description, so this addition lasts.
    app.openapi()["components"]["schemas"]["Problem"] = Problem.model_json_schema()
    app.mount("/static", StaticFiles(directory=browser.WEB))
    app.add_exception_handler(HTTPException, _leave_to_middleware)
    app.add_middleware(RequestMiddleware, apis=APIS, state=state)
    if origins := state.service.config.cors_origin:
        app.add_middleware(
            CORSMiddleware,
            allow_origins=[origin.rstrip("/") for origin in origins],
            allow_methods=["GET", "POST", "DELETE"],
            allow_headers=["*"],
            expose_headers=[*_HEADERS_FOR_SCRIPTS, COUNT_HEADER, CODES_HEADER, SUMMARY_HEADER],
        )
    return app


async def _leave_to_middleware(request: Request, error: Exception) -> NoReturn:
    """FastAPI would answer an unknown path itself, and not in the form of that path's API."""
    raise error
