from ocrtet import triton_model
from ocrtet_ocr.steps import Detect

TritonPythonModel = triton_model(Detect)
