from ocrtet import triton_model
from ocrtet_structure.steps import Tables

TritonPythonModel = triton_model(Tables)
