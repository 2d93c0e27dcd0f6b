from ocrtet import triton_model
from ocrtet_vlm.steps import ReadRegions

TritonPythonModel = triton_model(ReadRegions)
