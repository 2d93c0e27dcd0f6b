"""Read an image through Triton's gRPC, with nothing but tritonclient[grpc].

python grpc_example.py page.png [127.0.0.1:8001]
"""

import json
import sys
from pathlib import Path

import numpy as np
import tritonclient.grpc as triton

image = triton.InferInput("IMAGE", [1, 1], "BYTES")
image.set_data_from_numpy(np.array([[Path(sys.argv[1]).read_bytes()]], dtype=object))

with triton.InferenceServerClient(sys.argv[2] if sys.argv[2:] else "127.0.0.1:8001") as client:
    result = client.infer("ocr", [image])

print(json.loads(result.as_numpy("RESULT").item())["text"])
