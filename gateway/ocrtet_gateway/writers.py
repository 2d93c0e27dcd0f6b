"""Moved to `ocrtet_document.export.registry`."""

from ocrtet_document.export import registry

written_page, joined, searchable = registry.encode_page, registry.join_pages, registry.write_pdf
warnings_for, exported = registry.format_warnings, registry.export_stored
