from ocrtet import triton_model
from ocrtet_structure.steps import Layout

TritonPythonModel = triton_model(Layout)
