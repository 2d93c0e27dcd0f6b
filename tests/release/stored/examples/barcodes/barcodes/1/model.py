"""QR codes and retail bar codes, read beside the text with the OpenCV that ocrtet already has."""

import cv2

from ocrtet import Step, Tensors, json_tensor, triton_model


class Barcodes(Step):
    def load(self) -> None:
        self.qr = cv2.QRCodeDetectorAruco()
        self.bars = cv2.barcode.BarcodeDetector()

    def run(self, inputs: Tensors) -> Tensors:
        grey = cv2.cvtColor(inputs["PAGE"][0], cv2.COLOR_RGB2GRAY)
        found = []
        any_qr, texts, boxes, _ = self.qr.detectAndDecodeMulti(grey)
        if any_qr:
            found += zip(texts, ["QR"] * len(texts), boxes, strict=True)
        soft = cv2.GaussianBlur(grey, (3, 3), 0)  # OpenCV misses bars with perfectly sharp edges
        any_bars, texts, kinds, boxes = self.bars.detectAndDecodeWithType(soft)
        if any_bars:
            found += zip(texts, kinds, boxes, strict=True)
        codes = [
            {"kind": kind, "text": text, "box": box.round().astype(int).tolist()}
            for text, kind, box in found
            if text
        ]
        return {"BARCODES": json_tensor(codes)}


TritonPythonModel = triton_model(Barcodes)
