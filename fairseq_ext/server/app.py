"""Puts the endpoints, the page and the guard together, and runs them."""

import signal
import socket
from collections.abc import Callable, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import FileResponse, Response
from starlette.staticfiles import StaticFiles

from fairseq_ext.errors import InputError
from fairseq_ext.server import schemas
from fairseq_ext.server.api import Api
from fairseq_ext.server.directions import Direction
from fairseq_ext.server.forms import documented
from fairseq_ext.server.guard import Guard, refusal
from fairseq_ext.server.settings import Settings

_PAGE = Path(__file__).with_name("page")
_REFUSALS = {
    400: "A field is missing or wrong, or no model has that direction.",
    403: "The API key, Host or Origin is not accepted.",
    413: "The text or file is too large.",
    429: "The queue is full. Try again after `Retry-After` seconds.",
}


class _DirectRoute(APIRoute):
    """Hands an endpoint its request, sparing each call FastAPI's search for dependencies."""

    def get_route_handler(self) -> Callable[..., Any]:
        return self.endpoint


def create_app(directions: Sequence[Direction], settings: Settings) -> FastAPI:
    async def refuse(_: object, error: Exception) -> Response:
        return refusal(
            error if isinstance(error, HTTPException) else HTTPException(400, str(error))
        )

    # FastAPI's own pages for the docs load their scripts from another site.
    app = FastAPI(
        title="fairseq-ext",
        summary="LibreTranslate's API, with a memory, a glossary and a review of each sentence.",
        version=version("fairseq-ext"),
        docs_url=None,
        redoc_url=None,
        exception_handlers={HTTPException: refuse, InputError: refuse},
    )
    api = Api(directions, settings)
    refusals: dict[int | str, dict[str, Any]] = {
        status: {"description": why, "model": schemas.Refusal} for status, why in _REFUSALS.items()
    }
    for endpoint, body, answer in (
        (api.translate, schemas.TranslateRequest, schemas.Translated),
        (api.translate_file, schemas.FileRequest, schemas.TranslatedFile),
        (api.review, schemas.ReviewRequest, schemas.Reviewed),
        (api.suggest, schemas.SuggestRequest, schemas.Success),
        (api.detect, schemas.DetectRequest, list[schemas.Detection]),
    ):
        app.router.add_api_route(
            f"/{endpoint.__name__}",
            endpoint,
            methods=["POST"],
            route_class_override=_DirectRoute,
            response_model=answer,
            responses=refusals,
            openapi_extra=documented(body),
        )
    app.get("/languages", response_model=list[schemas.LanguageInfo])(api.languages)
    app.post("/languages", include_in_schema=False)(api.languages)  # as older clients ask
    app.get("/download_file/{token}/{name}")(api.download_file)
    app.get("/frontend/settings")(api.settings)
    app.get("/health")(api.health)

    app.add_route("/", lambda _: FileResponse(_PAGE / "index.html"))
    app.add_route("/docs", lambda _: FileResponse(_PAGE / "docs.html"))
    app.mount("/page", StaticFiles(directory=_PAGE))

    app.add_middleware(Guard, settings=settings)
    if origins := list(settings.allowed_origins):
        app.add_middleware(
            CORSMiddleware, allow_origins=origins, allow_methods=["*"], allow_headers=["*"]
        )
    return app


def listen(settings: Settings) -> socket.socket:
    """Take the port, so that one in use is noticed before any model is loaded."""
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        listener = socket.create_server((settings.host, settings.port), family=family, backlog=2048)
    except OSError as error:
        reason = str(error.strerror).partition(" (")[0]
        raise InputError(
            f"can't listen on {settings.host}, port {settings.port}: {reason}"
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer waits 40 ms
    return listener


def create_server(app: FastAPI) -> uvicorn.Server:
    # No access log, because a client may put its text and key in the URL.
    config = uvicorn.Config(app, access_log=False, log_level="warning", lifespan="off", ws="none")
    return uvicorn.Server(config)


def serve(app: FastAPI, listener: socket.socket, ready: Callable[[str], None]) -> None:
    """Answer until SIGTERM or Ctrl-C, and then finish the requests that are under way."""
    server = create_server(app)
    # Uvicorn raises the signal again once it has finished. That is no failure.
    signal.signal(signal.SIGTERM, server.handle_exit)
    host, port = listener.getsockname()[:2]
    ready(f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}")
    server.run([listener])
