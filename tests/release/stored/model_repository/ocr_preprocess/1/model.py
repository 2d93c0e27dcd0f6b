from ocrtet import triton_model
from ocrtet_ocr.steps import Preprocess

TritonPythonModel = triton_model(Preprocess)
