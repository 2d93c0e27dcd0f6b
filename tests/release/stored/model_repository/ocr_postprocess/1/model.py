from ocrtet import triton_model
from ocrtet_ocr.steps import Postprocess

TritonPythonModel = triton_model(Postprocess)
