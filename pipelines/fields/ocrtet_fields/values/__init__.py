"""Amounts, dates, currencies and identifiers, as they are printed in many countries."""
