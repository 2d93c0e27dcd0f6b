from ocrtet import triton_model
from ocrtet_ocr.paddlex_step import PaddleXLine

TritonPythonModel = triton_model(PaddleXLine)
