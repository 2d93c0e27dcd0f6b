"""The networks that find a page's regions and a table's cells, and the builders of their graphs."""
