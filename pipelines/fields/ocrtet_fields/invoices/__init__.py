"""The fields of invoices and receipts, and the checks that verify them."""
