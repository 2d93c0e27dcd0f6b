from ocrtet import triton_model
from ocrtet_fields.steps import ExtractFields

TritonPythonModel = triton_model(ExtractFields)
