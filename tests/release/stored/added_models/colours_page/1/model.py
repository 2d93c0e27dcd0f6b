from ocrtet import triton_model
from ocrtet_classify import Classify

TritonPythonModel = triton_model(Classify)
