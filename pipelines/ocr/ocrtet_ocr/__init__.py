"""OCR as plain functions on arrays, and the four steps that call them. Start at `pipeline.py`."""

from ocrtet_client.moved import forward_modules

forward_modules(
    __name__,
    {
        "ocrtet_ocr.detect": "boxes merging small_print tiles",
        "ocrtet_ocr.recognize": "crops ctc orientation reader sideways spaces widths windows",
        "ocrtet_ocr.language": "scripts spelling",
        "ocrtet_ocr.layout": "gutters words",
        "ocrtet_ocr.networks": "gears normalization",
    },
    renamed={
        "english": "ocrtet.english",
        "graphs": "ocrtet_ocr.networks",
        "layout.sheet": "ocrtet_ocr.layout.boxes",
    },
)
