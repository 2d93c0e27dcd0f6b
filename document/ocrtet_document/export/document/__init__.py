"""Assemble pages into one document, whose paragraphs and tables continue across pages."""
