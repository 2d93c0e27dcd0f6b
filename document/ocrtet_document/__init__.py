"""Files in and out: images, PDFs, text and exports. It uses no HTTP, Triton or network.

Pipelines import `images`, `text`, `boxes`, `grouping` and `regions`, so those load no PDF library.
"""
