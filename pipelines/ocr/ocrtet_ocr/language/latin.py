"""Notice text that a Latin recogniser reads wrongly and confidently.

Where its alphabet lacks a letter, it reads the nearest one: Müller comes back as Muller, and
Москва as MocKBa.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Collection, Iterable

from ocrtet_document.text.english import commonness
from ocrtet_document.text.languages import LANGUAGES

# Each language's commonest articles, pronouns, prepositions and auxiliaries that English does not
# have, and then its words for an invoice and an amount, as a bill has little prose. They are
# written without accents, as such a recogniser reads them.
_COMMON_WORDS = {
    "de": "der das und ist nicht mit von vom fur auf dem sich ein eine einen oder wir sie zu zur "
        "zum wird werden uber ihre rechnung betrag",
    "fr": "le les des du une est et dans pour que qui sur avec sont nous vous votre aux cette "
        "etre leur facture montant",
    "es": "el los las del que por para una con como sus este esta pero muy son factura importe",
    "pt": "nao uma que para com dos das pelo pela sao seu sua mais tem voce fatura valor",
    "it": "il che della delle degli una sono questo nella alla gli dei essere fattura importo",
    "pl": "nie sie jest oraz jego przez dla lub jak tego ktore czy faktura kwota",
    "cs": "jsou nebo jeho ktere ktery jako byt aby podle jsme jsem take faktura castka",
    "tr": "bir ve bu icin ile veya olarak olan daha kadar gibi fatura tutar",
    "vi": "cua va cac trong khong duoc nhung cho voi nay mot hoa tien",
}  # fmt: skip
_FEWEST = 3  # different words that point to one language, or that have lost an accent
_COMMON_FRACTION = 0.05  # of all the page's words
_ACCENTED_FRACTION = 0.07  # on a dirty English scan, specks pass for accents in fewer words
_USUAL_ACCENTS = "äåçéñ"
_PROSE_WORD = re.compile(r"(?<!\S)[a-z]{4,}(?=[,.;:]?(?!\S))")
_ENOUGH_PROSE = 20  # words
_ENGLISH = 0.35  # other languages share a smaller fraction of their words with English
_TOKEN = re.compile(r"[^\W_]{4,}")
# What a Latin recogniser makes of Cyrillic letters. в, к, м, н, т and з look like B K M H T 3.
_FROM_CYRILLIC = frozenset("abcekmnopruwxyABCEHIKLMNOPRTVWXY036")
_SMALL_CAPITAL = re.compile("[a-z][BHKMTN]|[a-z]3[a-z]|[a-z]3[0o][BHKMT]")


def unspelled_language(
    texts: Iterable[str],
    alphabet: Collection[str],
    count_lost_accents: Callable[[], int] = lambda: 0,
) -> str | None:
    """The name of the page's language, if the alphabet lacks some of its letters.

    `count_lost_accents` looks at the ink, and is called only if the text leaves the answer open.
    """
    decomposed = unicodedata.normalize("NFD", " ".join(texts))
    text = "".join(x for x in decomposed if not unicodedata.combining(x))
    words = re.findall("[a-z]+", text.lower())
    counts = {}
    for tag, common in _COMMON_WORDS.items():
        seen = list(filter(set(common.split()).__contains__, words))
        if len(set(seen)) >= _FEWEST and len(seen) >= _COMMON_FRACTION * len(words):
            counts[tag] = len(seen)
    if counts:
        language = LANGUAGES[max(counts, key=counts.__getitem__)]
        return None if all(x in alphabet for x in language.letters) else language.name
    if all(x in alphabet for x in _USUAL_ACCENTS):
        return None
    prose, long = _PROSE_WORD.findall(text), [word for word in words if len(word) > 2]
    is_foreign_prose = len(prose) >= _ENOUGH_PROSE and _listed(prose) < _ENGLISH * len(prose)
    needed = max(_FEWEST, _ACCENTED_FRACTION * len(long))
    if is_foreign_prose or (len(long) - _listed(long) >= needed and count_lost_accents() >= needed):
        return "a language other than English"
    return None


def is_all_english(text: str) -> bool:
    words = re.findall(r"[^\W\d_]{3,}", text)
    return 0 < len(words) == _listed(words)


def is_gibberish(text: str) -> bool:
    """Many letters and hardly an English word, as Cyrillic gives when read as Latin lookalikes."""
    words = re.findall("[a-z]{3,}", text.lower())
    listed = sum(len(word) for word in words if len(word) > 3 and commonness(word))
    return len(text.split()) >= 3 and len(words) >= 2 and listed < 0.2 * sum(map(len, words))


def is_cyrillic_in_disguise(texts: Iterable[str]) -> bool:
    """Many small Cyrillic letters have the shape of Latin capitals, which mixes the cases."""
    words = re.findall(r"(?<!\w)[A-Za-z]{4,}(?!\w)", " ".join(texts))
    mixed = [word for word in words if re.search("[a-z][A-Z]", word)]
    # Identifiers and brand names mix the cases too, but are made of English words.
    odd = [x for x in mixed if not any(commonness(y) > 2 for y in re.findall("[A-Z]?[a-z]{3,}", x))]
    return len(set(odd)) >= 4 and len(odd) > 0.25 * len(words)


def words_of_lookalikes(text: str) -> list[re.Match[str]]:
    """The words that are not English, and whose letters could nearly all be Cyrillic ones."""
    return [
        word
        for word in _TOKEN.finditer(text)
        if sum(x in _FROM_CYRILLIC for x in word[0]) >= 0.8 * len(word[0])
        and sum(map(str.isalpha, word[0])) >= 0.7 * len(word[0])
        and not any(set(x) - set("03o") for x in re.findall(r"\d{2,}", word[0]))
        and (has_small_capitals(word[0]) or not commonness(word[0]))
    ]


def has_small_capitals(word: str) -> bool:
    """As MocKBa has. Names such as McKay and eBay, and joined English words, do not count."""
    parts = re.findall("[A-Z]?[a-z]{2,}|[A-Z]{3,}", word)
    english = sum(len(x) for x in parts if commonness(x) > (3 if len(x) < 4 else 2))
    is_name = re.match("Ma?c[A-Z]([a-z]{2}|[A-Z]{3})", word)
    return bool(_SMALL_CAPITAL.search(word)) and not is_name and english < 0.7 * len(word)


def _listed(words: Iterable[str]) -> int:
    return sum(bool(commonness(word)) for word in words)
