"""Tables as an Excel workbook, in which amounts are numbers and all else is text."""
