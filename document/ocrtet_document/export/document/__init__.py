"""Pages with regions to one document, whose paragraphs and tables run on across pages."""
