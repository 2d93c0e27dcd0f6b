"""The signs, abbreviations and ISO 4217 codes by which amounts name their currency."""

from __future__ import annotations

import re
import unicodedata

_CODES = """
AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD
CAD CDF CHF CLP CNY COP CRC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP GMD
GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD KYD
KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO NOK
NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLE SOS SRD
SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF XCD
XCG XOF XPF YER ZAR ZMW ZWG
"""
_ABBREVIATIONS = "RMB RM Rp Rs kr Kr Fr SFr zł Kč Ft lei TL руб грн лв 元 円 圓 원 đ"
_SIGNS = "".join(c for c in map(chr, range(0x10000)) if unicodedata.category(c) == "Sc")

CURRENCY = (
    rf"(?:(?:[A-Z]{{1,3}})?\$|[{re.escape(_SIGNS)}]|{'|'.join(_CODES.split())}"
    rf"|(?:{'|'.join(_ABBREVIATIONS.split())})\.?)"
)
"""A regular expression for any of them. A dollar sign may name its country, as in HK$."""
ALSO_WORDS = frozenset(
    {"ALL", "AMD", "BOB", "CUP", "GEL", "MAD", "MOP", "PEN", "PHP", "SOS", "TOP"}
)
"""Codes that are more often something else, as in TOP 10."""
WITH_THOUSANDTHS = frozenset({"BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND"})
"""Their amounts have three decimals."""
WITH_DECIMAL_POINT = frozenset(
    {*"$£¥￥₹₩元円원", "US$", "USD", "GBP", "JPY", "CNY", "RMB", "INR", "KRW"}
)
"""A comma before the last three digits of their amounts separates thousands."""
