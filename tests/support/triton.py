"""Triton, called directly."""

import httpx
import numpy as np
import tritonclient.grpc
import tritonclient.http
from tritonclient.utils import np_to_triton_dtype


def infer(server, model, inputs, protocol="grpc", **more):
    """Values that are bytes go as BYTES [1, 1]."""
    triton = getattr(tritonclient, protocol)
    tensors = []
    for name, value in inputs.items():
        array = np.array([[value]], object) if isinstance(value, bytes) else value
        tensors.append(triton.InferInput(name, list(array.shape), np_to_triton_dtype(array.dtype)))
        tensors[-1].set_data_from_numpy(array)
    with triton.InferenceServerClient(getattr(server, protocol)) as client:
        return client.infer(model, tensors, **more)


def ask(server, path):
    return httpx.get(f"http://{server.http}/v2/{path}", trust_env=False).json()


def largest_batch(server, model):
    batches = ask(server, f"models/{model}/stats")["model_stats"][0]["batch_stats"]
    return max(batch["batch_size"] for batch in batches)
