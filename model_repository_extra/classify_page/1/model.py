from ocrtet import triton_model
from ocrtet_classify.steps import Classify

TritonPythonModel = triton_model(Classify)
