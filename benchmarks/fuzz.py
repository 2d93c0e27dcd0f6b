"""Seeded mutations of good requests. The service may refuse them, but must never fail."""

import base64
import json
import random

import numpy as np
from tritonclient.grpc import InferenceServerClient, InferInput
from tritonclient.utils import InferenceServerException

from ocrtet_client import Options
from ocrtet_client.formats import FORMATS
from samples import encoded, page

_VALUES = [
    "",
    "0",
    "-1",
    "0.01",
    "1",
    "3.9",
    "1e999",
    "nan",
    "true",
    "detect",
    "中\0",
    "9" * 30,
    "[]",
]
_FORMATS = ["JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "JPEG2000", "PPM", "AVIF"]


def mutated(data, chance):
    data = bytearray(data)
    for _ in range(chance.randint(1, 4)):
        # Headers and trailers hold most of what a parser decides on.
        place = chance.choice(
            [chance.randrange(120), -chance.randrange(120), chance.getrandbits(24)]
        )
        place %= len(data) or 1
        span = slice(place, place + chance.choice([0, 1, 1, 2, 4, 64, 10**6]))
        data[span] = chance.choice([b"", b"\0", b"\xff" * 4, chance.randbytes(2), data[span] * 2])
    return bytes(data)


def statuses(server, count, seed=0):
    """Yield each request's kind and HTTP status. Over gRPC, INVALID_ARGUMENT counts as 400."""
    chance, image = random.Random(seed), page((330, 60), 1)
    images = [encoded(image, format) for format in _FORMATS]
    documents = [encoded(image, format, 2) for format in ("PDF", "TIFF")]

    def options():
        return {
            name: chance.choice(_VALUES) for name in chance.sample(list(Options.model_fields), 1)
        }

    def over_grpc():
        text = json.dumps(options()).encode()
        values = {"IMAGE": images[1], "OPTIONS": chance.choice([text, mutated(text, chance)])}
        inputs = [
            InferInput(name, [1, 1], "BYTES").set_data_from_numpy(np.array([[value]], object))
            for name, value in values.items()
        ]
        try:
            triton.infer("ocr", inputs, client_timeout=120)
        except InferenceServerException as error:
            return 400 if "INVALID_ARGUMENT" in error.status() else 500
        return 200

    def as_base64():
        text = mutated(base64.b64encode(images[1]), chance).decode("latin-1")
        return server.client.post("/compat/paddlex/ocr", json={"file": text}).status_code

    def as_form():
        request = server.client.build_request("POST", "/ocr", files={"file": images[1]})
        headers = {"content-type": request.headers["content-type"]}
        return server.client.post(
            "/ocr", content=mutated(request.read(), chance), headers=headers
        ).status_code

    def post(data, **query):
        format = chance.choice(list(FORMATS))
        return server.post(data, format=format, **query).status_code

    kinds = {
        "image": lambda: post(mutated(chance.choice(images), chance)),
        "document": lambda: post(mutated(chance.choice(documents), chance)),
        "query": lambda: post(images[1], **options()),
        "pages": lambda: post(documents[0], pages="".join(chance.choices("0112-, ٢", k=3))),
        "OPTIONS": over_grpc,
        "base64": as_base64,
        "form": as_form,
    }
    with InferenceServerClient(server.grpc) as triton:
        for kind in chance.choices(list(kinds), weights=[5, 3, 1, 1, 1, 1, 1], k=count):
            yield kind, kinds[kind]()
