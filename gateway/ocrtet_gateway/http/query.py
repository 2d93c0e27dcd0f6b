"""Moved to `ocrtet_gateway.reading.options` and `ocrtet_document.export.registry`."""

from ocrtet_document.export.registry import ExportOptions
from ocrtet_gateway.reading.options import ReadOptions

ExportQuery, OcrQuery = ExportOptions, ReadOptions
