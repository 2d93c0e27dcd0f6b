"""Invoices, receipts and forms as fields, from the lines that OCR has read.

No rule here knows a seller. Candidates are scored by their label, place, type and arithmetic, and
each language's words are data, in `languages/`.
"""
