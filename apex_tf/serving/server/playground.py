"""The playground: its files, and the one call behind it, which gives the texts of `apex-tf write`."""

import asyncio
import dataclasses
import functools
from collections.abc import Sequence
from importlib import resources

from aiohttp import web
from tensorflow_serving.apis.model_pb2 import ModelSpec

from apex_tf.config import WriteSettings
from apex_tf.data.alignment import find_mentions
from apex_tf.data.items import Item, value_of
from apex_tf.errors import UserError
from apex_tf.serving.answers import SIGNATURE, as_answers
from apex_tf.serving.protocol import Answer, Request, as_inputs
from apex_tf.serving.server.bodies import posted
from apex_tf.serving.server.refusal import invalid
from apex_tf.serving.server.rest_json import Json
from apex_tf.serving.server.service import Call, Service
from apex_tf.serving.writer import Result, Writer, refusal

_FILES = {
    "/": ("index.html", "text/html"),
    "/playground/page.css": ("page.css", "text/css"),
    "/playground/page.js": ("page.js", "text/javascript"),
    "/playground/keywords.js": ("keywords.js", "text/javascript"),
    "/playground/icon.svg": ("icon.svg", "image/svg+xml"),
}
_OPTIONS = {field.name for field in dataclasses.fields(WriteSettings)}


def playground_routes(service: Service) -> list[web.RouteDef]:
    files = [web.get(path, functools.partial(_file, *file)) for path, file in _FILES.items()]
    return [*files, web.post("/playground/write", functools.partial(_write, service))]


def highlighted(text: str, keywords: Sequence[str]) -> list[Json]:
    """The text in parts, each with the index of its keyword or None. Only the model knows if a prefix is a label."""
    spellings = [spelling for keyword in keywords for spelling in (keyword, value_of(keyword))]
    parts: list[Json] = []
    position = 0
    for start, end, spelling in find_mentions(text, spellings):
        parts += [{"text": text[position:start], "keyword": None}, {"text": text[start:end], "keyword": spelling // 2}]
        position = end
    return [part for part in (*parts, {"text": text[position:], "keyword": None}) if part["text"]]


async def _file(name: str, content_type: str, _: web.Request) -> web.Response:
    body = (resources.files(__package__) / "page" / name).read_bytes()
    return web.Response(body=body, content_type=content_type, charset="utf-8")


async def _write(service: Service, request: web.Request) -> web.Response:
    with service.metrics.request("playground"):
        async with posted(request, service.settings) as document:
            call = service.call(ModelSpec(name=service.settings.model_name, signature_name=SIGNATURE))
            try:
                item = Item(document.get("keywords", ()), document.get("context", ()))
                if problem := item.problem():
                    raise refusal(problem)
                result = await _result(call, item, {name: document[name] for name in _OPTIONS & document.keys()})
            except UserError as error:
                raise invalid(str(error)) from None
    texts = [highlighted(text, item.keywords) for text in result.texts]
    model = f"{service.settings.model_name}, version {call.version.number}"
    return web.json_response({"texts": texts, "status": result.status, "model": model})


async def _result(call: Call, item: Item, options: Json) -> Result:
    """`Writer` blocks, so it runs in a thread and hands each round of its requests back to the queue."""
    loop, handler = asyncio.get_running_loop(), asyncio.current_task()

    async def answers(requests: Sequence[Request]) -> list[Answer]:
        if handler and handler.done():  # The page has moved on.
            raise asyncio.CancelledError
        inputs = as_inputs(requests)
        call.check_names(inputs)
        call.check_lengths({"rows": len(requests)})
        return as_answers(await call.run(inputs))

    writer = Writer(lambda requests: asyncio.run_coroutine_threadsafe(answers(requests), loop).result(), 1)
    [result] = await asyncio.to_thread(lambda: list(writer.write_many([item], **options)))
    return result
