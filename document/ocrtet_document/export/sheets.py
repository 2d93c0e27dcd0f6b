"""The two writers of spreadsheets, under the name by which the gateway imports them."""

from ocrtet_document.export.csv import comma_separated as comma_separated
from ocrtet_document.export.xlsx import workbook as workbook
