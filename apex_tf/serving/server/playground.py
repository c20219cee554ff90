"""The playground: its files, and the calls behind it, which give the texts of `apex-tf write` and `rewrite`."""

import asyncio
import dataclasses
import difflib
import functools
from collections.abc import Callable, Sequence
from importlib import resources

from aiohttp import web
from tensorflow_serving.apis.model_pb2 import ModelSpec

from apex_tf.config import WriteSettings
from apex_tf.data.alignment import find_mentions
from apex_tf.data.items import Item, value_of
from apex_tf.data.sentences.splitting import split_words
from apex_tf.data.sentences.words import key_of
from apex_tf.errors import UserError
from apex_tf.serving.answers import SIGNATURE, as_answers
from apex_tf.serving.protocol import Answer, AnyRequest, Rewrite, as_inputs
from apex_tf.serving.server.bodies import posted
from apex_tf.serving.server.refusal import invalid
from apex_tf.serving.server.rest_json import Json
from apex_tf.serving.server.service import Call, Service
from apex_tf.serving.variants import Backend
from apex_tf.serving.writer import Writer, refusal

_TYPES = {"html": "text/html", "css": "text/css", "js": "text/javascript", "svg": "image/svg+xml"}
_FILES = ("page.css", "icon.svg", "asking.js", "keywords.js", "page.js", "rewrite.js")
_OPTIONS = {field.name for field in dataclasses.fields(WriteSettings)}


def playground_routes(service: Service) -> list[web.RouteDef]:
    folder, routes = service.versions.folder, [web.get(f"/playground/{n}", functools.partial(_file, n)) for n in _FILES]
    if "attributes" not in service.versions.current.inputs.get(SIGNATURE, ()):
        page = web.get("/", functools.partial(_file, "index.html"))
        return [*routes, page, web.post("/playground/write", functools.partial(_answer, service, _write))]
    attributes = list(folder.attributes().values.items())

    async def known(_: web.Request) -> web.Response:
        return web.json_response(attributes)

    return [
        *routes,
        web.get("/", functools.partial(_file, "rewrite.html")),
        web.get("/playground/attributes", known),
        web.post("/playground/rewrite", functools.partial(_answer, service, _rewrite)),
    ]


def highlighted(text: str, keywords: Sequence[str]) -> list[Json]:
    """The text in parts, each with the index of its keyword or None. Only the model knows if a prefix is a label."""
    spellings = [spelling for keyword in keywords for spelling in (keyword, value_of(keyword))]
    parts: list[Json] = []
    position = 0
    for start, end, spelling in find_mentions(text, spellings):
        parts += [{"text": text[position:start], "keyword": None}, {"text": text[start:end], "keyword": spelling // 2}]
        position = end
    return [part for part in (*parts, {"text": text[position:], "keyword": None}) if part["text"]]


def changes(text: str, source: str) -> list[Json]:
    """A rewrite in parts, each marked if its source lacks it."""
    before, after = (split_words(each) for each in (source, text))
    matcher = difflib.SequenceMatcher(None, list(map(key_of, before)), list(map(key_of, after)))
    parts: list[Json] = []
    for kind, _, _, start, end in matcher.get_opcodes():
        part = "".join(after[start:end])
        space = len(part) - len(part.lstrip())
        parts += [{"text": part[:space], "is_new": False}, {"text": part[space:], "is_new": kind != "equal"}]
    return [part for part in parts if part["text"]]


async def _file(name: str, _: web.Request) -> web.Response:
    body = (resources.files(__package__) / "page" / name).read_bytes()
    return web.Response(body=body, content_type=_TYPES[name.partition(".")[2]], charset="utf-8")


def _write(backend: Backend, document: Json) -> Json:
    item = Item(document.get("keywords", ()), document.get("context", ()))
    if problem := item.problem():
        raise refusal(problem)
    [result] = Writer(backend, 1).write_many([item], **{name: document[name] for name in _OPTIONS & document.keys()})
    return {"texts": [highlighted(text, item.keywords) for text in result.texts], "status": result.status}


def _rewrite(backend: Backend, document: Json) -> Json:
    request = Rewrite(document.get("text", ""), document.get("set", ""))
    if not all(isinstance(field, str) for field in request):
        raise UserError("text and set must be strings.")
    [answer] = backend([request])
    return {"texts": [changes(answer.text, request.text)] if answer.text else [], "status": answer.status}


async def _answer(service: Service, job: Callable[[Backend, Json], Json], request: web.Request) -> web.Response:
    with service.metrics.request("playground"):
        async with posted(request, service.settings) as document:
            call = service.call(ModelSpec(name=service.settings.model_name, signature_name=SIGNATURE))
            try:
                answer = await asyncio.to_thread(job, _backend(call), document)
            except UserError as error:
                raise invalid(str(error)) from None
    return web.json_response(answer | {"model": f"{service.settings.model_name}, version {call.version.number}"})


def _backend(call: Call) -> Backend:
    """For a job that blocks, and so runs in a thread: it hands each round of its requests back to the queue."""
    loop, handler = asyncio.get_running_loop(), asyncio.current_task()

    async def answers(requests: Sequence[AnyRequest]) -> list[Answer]:
        if handler and handler.done():  # The page has moved on.
            raise asyncio.CancelledError
        inputs = as_inputs(requests)
        call.check_names(inputs)
        call.check_lengths({"rows": len(requests)})
        return as_answers(await call.run(inputs))

    return lambda requests: asyncio.run_coroutine_threadsafe(answers(requests), loop).result()
