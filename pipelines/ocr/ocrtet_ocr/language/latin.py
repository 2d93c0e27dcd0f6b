"""Notice a page in a language whose letters the recogniser's alphabet lacks.

It then reads the nearest plain letter, and is sure of it: Müller comes back as Muller.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Collection, Iterable

from ocrtet_document.text.english import commonness

# Letters that each language cannot do without, and common words that English does not have. The
# words are written as such a recogniser reads them, with no accents.
_LANGUAGES = {
    "German": ("äöüß", "und der das nicht ist mit fur von auf dem sich eine einen oder wir zu zur "
        "zum werden wird bitte ihre rechnung betrag datum sehr geehrte uber"),
    "French": ("éèàçê", "les des une est dans pour que qui sur avec sont nous vous votre aux cette "
        "etre tous toute leur facture montant merci"),
    "Spanish": ("ñáíóú", "los las del que por para una con como sus este esta todos toda tiene "
        "factura fecha importe gracias"),
    "Portuguese": ("ãõçáê", "nao uma que para com dos das pelo pela sao seu sua todos tem voce "
        "fatura obrigado"),
    "Italian": ("àèìòù", "che della delle degli una sono questo nella ogni alla gli dei essere "
        "fattura importo grazie"),
    "Polish": ("ąęłśż", "nie sie jest oraz jego przez dla kazdy lub jak tego ktore prawo faktura "
        "kwota zaplaty"),
    "Czech": ("čřěůž", "jsou nebo jeho ktere kazdy jako byt podle jsme jako pravo proti faktura "
        "castka celkem"),
    "Turkish": ("ğışçö", "bir icin ile veya olarak olan daha kadar gibi butun herkes fatura tutar "
        "toplam"),
    "Vietnamese": ("ạếệộợ", "cua va cac trong khong duoc nguoi nhung cho voi nhan nay thanh tien "
        "cong ngay"),
}  # fmt: skip
_WORD = re.compile("[a-z]+")
_FEWEST = 3  # different words of one language
_SHARE = 0.05  # of all the page's words
_OTHER = "a language other than English"
_USUAL_ACCENTS = "äåçéñ"
_PROSE_WORD = re.compile(r"(?<!\S)[a-z]{4,}(?=[,.;:]?(?!\S))")
_ENOUGH_PROSE = 20  # words
_ENGLISH = 0.35  # other languages share fewer of their words with English than this


def unspelled_language(texts: Iterable[str], alphabet: Collection[str]) -> str | None:
    """The name of the page's language, if the alphabet lacks some of its letters."""
    decomposed = unicodedata.normalize("NFD", " ".join(texts))
    text = "".join(x for x in decomposed if not unicodedata.combining(x))
    words = _WORD.findall(text.lower())
    found = {}
    for name, (_, common) in _LANGUAGES.items():
        known = set(common.split())
        seen = [word for word in words if word in known]
        if len(set(seen)) >= _FEWEST and len(seen) >= _SHARE * len(words):
            found[name] = len(seen)
    if found:
        language = max(found, key=found.__getitem__)
        letters = _LANGUAGES[language][0]
    elif len(prose := _PROSE_WORD.findall(text)) >= _ENOUGH_PROSE and not _is_english(prose):
        language, letters = _OTHER, _USUAL_ACCENTS
    else:
        return None
    return language if any(x not in alphabet for x in letters) else None


def is_gibberish(text: str) -> bool:
    """Many letters and hardly an English word, as Cyrillic gives when read as Latin lookalikes."""
    words = re.findall("[a-z]{3,}", text.lower())
    listed = sum(len(word) for word in words if len(word) > 3 and commonness(word))
    return len(text.split()) >= 3 and len(words) >= 2 and listed < 0.2 * sum(map(len, words))


def is_cyrillic_in_disguise(texts: Iterable[str]) -> bool:
    """Its small letters are shaped like Latin capitals, so Москва reads as MocKBa."""
    words = re.findall(r"(?<!\w)[A-Za-z]{4,}(?!\w)", " ".join(texts))
    mixed = [word for word in words if re.search("[a-z][A-Z]", word)]
    # A program's names mix the cases too, but are made of words.
    odd = [x for x in mixed if not any(commonness(y) > 2 for y in re.findall("[A-Z]?[a-z]{3,}", x))]
    return len(set(odd)) >= 4 and len(odd) > 0.25 * len(words)


def _is_english(words: Collection[str]) -> bool:
    return sum(bool(commonness(word)) for word in words) >= _ENGLISH * len(words)
