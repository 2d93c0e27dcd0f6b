"""Facts about text that pipelines and exports share: direction, words, lists and headings."""
