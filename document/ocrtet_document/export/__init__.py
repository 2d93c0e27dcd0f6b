"""Write a document's pages in each of the output formats.

hOCR and ALTO are written page by page. Markdown, HTML, Excel and CSV are written from the parts
that `document` assembles from all the pages.
"""
