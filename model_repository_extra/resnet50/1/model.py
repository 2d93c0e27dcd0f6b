from ocrtet import triton_model
from ocrtet_classify.steps import ResNet50

TritonPythonModel = triton_model(ResNet50)
