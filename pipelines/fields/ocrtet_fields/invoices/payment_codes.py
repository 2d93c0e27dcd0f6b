"""What the QR code on an invoice says: an EPC or a Swiss payment code, or a Chinese invoice's."""

from __future__ import annotations

import re

_SUM = r"-?\d{1,12}(?:\.\d{1,2})?"
_CHINESE = re.compile(
    rf"01,(\d\d),\d*,(\d{{8,20}}),({_SUM}),(\d{{4}})-?(\d\d)-?(\d\d)(?:,.*)?", re.DOTALL
)
_FULLY_DIGITAL = ("31", "32")
"""The kinds of Chinese invoice whose code has the total. On older ones it has the net."""


def read_payment_code(text: str) -> dict[str, str]:
    """By the names of fields, and empty for any other code. `payable` is the sum to transfer."""
    lines = [line.strip() for line in text.splitlines()] + [""] * 32
    found = {}
    if lines[0] == "BCD" and lines[3] in ("SCT", "INST"):
        found = {
            "seller": lines[5],
            "iban": lines[6],
            "currency": lines[7][:3],
            "payable": lines[7][3:],
        }
    elif lines[0] == "SPC":
        found = {
            "iban": lines[3],
            "seller": lines[5],
            "payable": lines[18],
            "currency": lines[19],
            "buyer": lines[21],
        }
        if number := re.match(r"//S1/10/((?:\\.|[^/\\])+)", lines[31]):
            found["number"] = re.sub(r"\\(.)", r"\1", number[1])
        if day := re.search(r"/11/(\d\d)(\d\d)(\d\d)(?:/|$)", lines[31]):
            found["date"] = "20" + "-".join(day.groups())
    elif code := _CHINESE.fullmatch(text.strip()):
        kind = "total" if code[1] in _FULLY_DIGITAL else "net"
        found = {"number": code[2], kind: code[3], "date": "-".join(code.groups()[3:])}
    if not re.fullmatch(_SUM, found.get("payable", "0")):
        del found["payable"]
    return {name: value for name, value in found.items() if value}
