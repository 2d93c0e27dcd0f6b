"""Masks e-mail addresses and phone numbers in the result.

The patterns catch only the usual forms, so a misread or wrapped address gets through.
"""

import re

from ocrtet import Step, Tensors, json_tensor, read_json, triton_model

EMAIL = re.compile(r"[\w.+-]{1,64} ?@ ?[\w-]+(?:\.[\w-]+)+", re.ASCII)
PHONE = re.compile(r"[+(]{0,2}\d(?:[ ().-]{0,2}\d){7,14}")
DATE_OR_PRICES = re.compile(r"^(\d{4}-\d\d-\d\d|\d\d[-.]\d\d[-.]\d{4})( |$)|\d\.\d\d ")


def mask(text: str) -> str:
    """Replace each character with a star, so that all words keep their offsets."""

    def stars(found: re.Match[str]) -> str:
        return (
            found[0]
            if found.re is PHONE and DATE_OR_PRICES.search(found[0])
            else re.sub(r"\S", "*", found[0])
        )

    return PHONE.sub(stars, EMAIL.sub(stars, text))


class MaskContacts(Step):
    def run(self, inputs: Tensors) -> Tensors:
        page = read_json(inputs["RESULT"])
        # Mask the page's text, where a number that spans two lines is whole. It holds every line
        # and word in order, so their masked forms can be cut from it.
        plain, masked = page["text"], mask(page["text"])
        for items in (page["lines"], [word for line in page["lines"] for word in line["words"]]):
            end = 0
            for item in items:
                start = plain.index(item["text"], end)
                end = start + len(item["text"])
                item["text"] = masked[start:end]
        return {"NEW_RESULT": json_tensor({**page, "text": masked})}


TritonPythonModel = triton_model(MaskContacts)
