"""Gateways for the tests of jobs, in front of a Triton that is already running."""

from pathlib import Path

from ocrtet_client import Client
from running import Running
from support.drawing import document, sentences

SECRET = "whsec_" + "c2VjcmV0" * 5
NO_TRITON = "127.0.0.1:1"


def gateway(triton, *flags, **more):
    return Running("gateway", "--triton", triton, "--jobs-worker-timeout=3", *flags, **more)


def client_of(running, key=None):
    return Client(running.url, api_key=key, timeout=120)


def long_pdf(count, seed=0):
    """The file and each page's text, which no other page has."""
    texts = [f"{words} {n}" for n, words in enumerate(sentences(count, 4, seed), 101)]
    return document(texts), texts


def texts_in(client, job, index=0):
    return [page.text for page in client.result(job, index).pages]


def pages_inferred(server):
    """By that Triton so far, for anyone."""
    reply = server.client.get(f"http://{server.http}/v2/models/ocr/stats").json()
    return reply["model_stats"][0]["inference_count"]


def files_under(folder):
    return sorted(str(x.relative_to(folder)) for x in Path(folder).rglob("*") if x.is_file())
