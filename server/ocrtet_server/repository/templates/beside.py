from ocrtet import Step, Tensors, json_tensor, triton_model


class MyStep(Step):
    """Runs beside OCR. What it returns appears in the page's `extras`."""

    def run(self, inputs: Tensors) -> Tensors:
        page = inputs["PAGE"][0]  # uint8 [H, W, 3], RGB
        return {"MY_OUTPUT": json_tensor({"brightness": round(float(page.mean()) / 255, 3)})}


TritonPythonModel = triton_model(MyStep)
