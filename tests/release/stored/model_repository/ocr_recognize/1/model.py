from ocrtet import triton_model
from ocrtet_ocr.steps import Recognize

TritonPythonModel = triton_model(Recognize)
