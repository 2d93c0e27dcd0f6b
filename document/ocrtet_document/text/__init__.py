"""What pipelines and exports both need to know about text: scripts, words, lists and headings."""
