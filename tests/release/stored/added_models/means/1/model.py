from ocrtet import triton_model
from ocrtet.model_step import ModelStep

TritonPythonModel = triton_model(ModelStep)
