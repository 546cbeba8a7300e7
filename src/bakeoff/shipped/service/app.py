"""The routes, and who may call them."""

import asyncio
import ipaddress
import json
import logging
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from bakeoff.core.pages import render
from bakeoff.shipped.model import Model
from bakeoff.shipped.service.decider import Decider
from bakeoff.shipped.service.records import (
    MOST_BYTES,
    MOST_CHARACTERS,
    MOST_RECORDS,
    Refusal,
    example_record,
    parse_records,
    record_schema,
)

logger = logging.getLogger(__name__)
LOOK_SECONDS = 0.25  # between looks for a promoted version, and between writes through to the disk
LIMITS = (
    f"A request takes up to {MOST_RECORDS:,} records and {MOST_BYTES:,} bytes, and a field up to "
    f"{MOST_CHARACTERS:,} characters."
)


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def create_app(decider: Decider, client: str, token: str | None) -> FastAPI:
    """Requests are decided one at a time on the event loop, so none sees half a change."""

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        upkeep = asyncio.create_task(_keep_up(decider))
        yield
        upkeep.cancel()
        decider.close()

    app = FastAPI(lifespan=lifespan, openapi_url=None)

    def check_caller(request: Request) -> None:
        if token:
            given = request.headers.get("authorization", "").encode()
            if not secrets.compare_digest(given, f"Bearer {token}".encode()):
                raise Refusal(401, "Send the token in the header 'Authorization: Bearer TOKEN'.")
        # A web page could otherwise reach this machine's port under a name of its own.
        elif not is_loopback(request.headers.get("host", "").rsplit(":", 1)[0].strip("[]")):
            raise Refusal(403, "Without a token, call it as localhost or 127.0.0.1.")

    @app.exception_handler(Refusal)
    async def refuse(_: Request, refusal: Refusal) -> Response:
        detail = {"loc": ["body", *refusal.where], "msg": str(refusal), "type": "value_error"}
        headers = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else None
        return Response(
            json.dumps({"detail": [detail]}), refusal.status, headers, "application/json"
        )

    @app.post("/decide")
    async def decide(request: Request) -> Response:
        check_caller(request)
        records = parse_records(await _body(request))
        try:
            answers, version = decider.decide(records)
        except OSError as error:
            logger.error("A decision could not be logged: %s", error)
            raise Refusal(503, "The decision could not be logged, so none is given.") from error
        return JSONResponse(answers, headers={"X-Model-Version": str(version)})

    @app.get("/health")
    async def health() -> Response:
        return JSONResponse({"status": "ok", "version": decider.live.model.version})

    @app.get("/openapi.json")
    async def openapi(request: Request) -> Response:
        check_caller(request)
        return JSONResponse(_description(decider.live.model, client, bool(token)))

    @app.get("/docs")
    async def docs(request: Request) -> Response:
        check_caller(request)
        api = _description(decider.live.model, client, bool(token))
        return HTMLResponse(
            render(
                "service.html",
                api=api,
                example=json.dumps(
                    example_record(decider.live.model), indent=2, ensure_ascii=False
                ),
            )
        )

    return app


async def _keep_up(decider: Decider) -> None:
    while True:
        await asyncio.sleep(LOOK_SECONDS)
        for chore in (decider.refresh, decider.sync):
            try:
                await asyncio.to_thread(chore)
            except (OSError, ValueError) as error:  # the next look may do better
                logger.error("%s", error)


async def _body(request: Request) -> bytes:
    if (
        request.headers.get("content-type", "").partition(";")[0].strip().lower()
        != "application/json"
    ):
        raise Refusal(415, "Send JSON, with the header 'Content-Type: application/json'.")
    body = b""
    async for piece in request.stream():
        if len(body := body + piece) > MOST_BYTES:
            raise Refusal(413, LIMITS)
    return body


def _description(model: Model, client: str, needs_token: bool) -> dict[str, Any]:
    """As OpenAPI. It is made afresh, since a promoted version may have other columns."""
    record = {"$ref": "#/components/schemas/Record"}
    several = {"type": "array", "items": record, "minItems": 1, "maxItems": MOST_RECORDS}
    decisions = {"type": "array", "items": {"$ref": "#/components/schemas/Decision"}}
    errors = {
        "400": "The body is not JSON.",
        "413": "The request is too large.",
        "415": "The content type is not application/json.",
        "422": "A field is missing or cannot be read; detail[0].loc names it.",
    } | ({"401": "The token is missing or wrong."} if needs_token else {})
    decide = {
        "summary": "Decide on one record, or on a list as one batch.",
        "requestBody": {
            "required": True,
            "content": {
                "application/json": {
                    "schema": {"anyOf": [record, several]},
                    "example": example_record(model),
                }
            },
        },
        "responses": {
            "200": {
                "description": "A decision for each record, in their order.",
                "content": {"application/json": {"schema": decisions}},
            }
        }
        | {status: {"description": text} for status, text in errors.items()},
        "security": [{"token": []}] * needs_token,
    }
    health = {
        "summary": "The live version.",
        "responses": {"200": {"description": "It is serving."}},
    }
    return {
        "openapi": "3.1.0",
        "info": {
            "title": f"Decisions for {client}",
            "version": str(model.version),
            "description": LIMITS,
        },
        "paths": {"/decide": {"post": decide}, "/health": {"get": health}},
        "components": {
            "schemas": {"Record": record_schema(model), "Decision": _decision_schema(model)},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _decision_schema(model: Model) -> dict[str, Any]:
    contents = model.contents
    kinds = {
        contents.layout.id_name: "string" if contents.layout.id else "integer",
        "probability": "number",
    }
    kinds |= {"score": "integer"} if contents.fitted.name == "scorecard" else {}
    if contents.effect:
        kinds["effect"] = "number"
        if len(contents.effect.arms) > 1:
            kinds |= {f"effect_{arm}": "number" for arm in contents.effect.arms}
    kinds |= {"expected_gain": "number", "act": "integer", "action": "string", "control": "integer"}
    kinds |= {f"reason_{k + 1}": "string" for k in range(contents.reasons.count)}
    return {
        "type": "object",
        "properties": {name: {"type": [kind, "null"]} for name, kind in kinds.items()},
    }
