"""Languages by their BCP 47 tags, with what a recogniser needs in order to spell each."""

from __future__ import annotations

from collections.abc import Collection
from typing import NamedTuple


class Language(NamedTuple):
    tag: str
    name: str
    script: str
    """In ISO 15924."""
    letters: str
    """Some that it cannot do without, beyond ASCII."""
    aliases: str = ""
    """Its three-letter codes, and its names in PaddleOCR and Tesseract."""

    def is_read_with(self, scripts: Collection[str], alphabet: Collection[str]) -> bool:
        """Where a recogniser's `scripts` are not known, its alphabet alone decides."""
        has_script = not scripts or self.script in scripts
        return has_script and all(letter in alphabet for letter in self.letters)


LANGUAGES = {
    language.tag: language
    for language in (
        Language("af", "Afrikaans", "Latn", "êëô", "afr"),
        Language("ar", "Arabic", "Arab", "عبة", "ara"),
        Language("az", "Azerbaijani", "Latn", "əğış", "aze"),
        Language("be", "Belarusian", "Cyrl", "ўіж", "bel"),
        Language("bg", "Bulgarian", "Cyrl", "ъщж", "bul"),
        Language("bs", "Bosnian", "Latn", "čćđšž", "bos"),
        Language("ca", "Catalan", "Latn", "àçïò", "cat"),
        Language("cs", "Czech", "Latn", "čřěůž", "ces cze"),
        Language("cy", "Welsh", "Latn", "âêô", "cym wel"),
        Language("da", "Danish", "Latn", "æøå", "dan"),
        Language("de", "German", "Latn", "äöüß", "deu ger deutsch"),
        Language("el", "Greek", "Grek", "άέςλ", "ell gre"),
        Language("en", "English", "Latn", "", "eng"),
        Language("es", "Spanish", "Latn", "ñáíóú", "spa"),
        Language("et", "Estonian", "Latn", "õäöü", "est"),
        Language("eu", "Basque", "Latn", "ñ", "eus baq"),
        Language("fa", "Persian", "Arab", "پچژگ", "fas per farsi"),
        Language("fi", "Finnish", "Latn", "äöå", "fin"),
        Language("fr", "French", "Latn", "éèàçêœ", "fra fre"),
        Language("ga", "Irish", "Latn", "áéíóúÚ", "gle"),
        Language("gl", "Galician", "Latn", "ñáíóú", "glg"),
        Language("he", "Hebrew", "Hebr", "אבש", "heb iw"),
        Language("hi", "Hindi", "Deva", "कहि", "hin devanagari"),
        Language("hr", "Croatian", "Latn", "čćđšž", "hrv"),
        Language("hu", "Hungarian", "Latn", "őűöü", "hun"),
        Language("id", "Indonesian", "Latn", "", "ind"),
        Language("is", "Icelandic", "Latn", "ðþæö", "isl ice"),
        Language("it", "Italian", "Latn", "àèìòùÈ", "ita"),
        Language("ja", "Japanese", "Jpan", "あをンが", "jpn jp japan"),
        Language("kk", "Kazakh", "Cyrl", "әғқң", "kaz"),
        Language("ko", "Korean", "Kore", "한국는", "kor"),
        Language("ky", "Kyrgyz", "Cyrl", "ңөү", "kir"),
        Language("la", "Latin", "Latn", "æœ", "lat"),
        Language("lt", "Lithuanian", "Latn", "ąėįųū", "lit"),
        Language("lv", "Latvian", "Latn", "āģķļņ", "lav"),
        Language("mk", "Macedonian", "Cyrl", "ѓќѕ", "mkd mac"),
        Language("mn", "Mongolian", "Cyrl", "өү", "mon"),
        Language("mr", "Marathi", "Deva", "कळि", "mar"),
        Language("ms", "Malay", "Latn", "", "msa may"),
        Language("mt", "Maltese", "Latn", "ċġħż", "mlt"),
        Language("ne", "Nepali", "Deva", "कहि", "nep"),
        Language("nl", "Dutch", "Latn", "ëï", "nld dut"),
        Language("no", "Norwegian", "Latn", "æøå", "nor nb nn nob nno"),
        Language("pl", "Polish", "Latn", "ąęłśż", "pol"),
        Language("ps", "Pashto", "Arab", "ټښږ", "pus"),
        Language("pt", "Portuguese", "Latn", "ãõçáê", "por"),
        Language("ro", "Romanian", "Latn", "ăâîșț", "ron rum"),
        Language("ru", "Russian", "Cyrl", "жыэ", "rus cyrillic eslav"),
        Language("sa", "Sanskrit", "Deva", "कषृ", "san"),
        Language("sk", "Slovak", "Latn", "čľšťž", "slk slo"),
        Language("sl", "Slovenian", "Latn", "čšž", "slv"),
        Language("sq", "Albanian", "Latn", "çë", "sqi alb"),
        Language("sr", "Serbian", "Cyrl", "ђљњћ", "srp rs-cyrillic"),
        Language("sr-Latn", "Serbian (Latin)", "Latn", "čćđšž", "srp-latn rs-latin"),
        Language("sv", "Swedish", "Latn", "åäö", "swe"),
        Language("sw", "Swahili", "Latn", "", "swa"),
        Language("ta", "Tamil", "Taml", "தமி", "tam"),
        Language("te", "Telugu", "Telu", "తలు", "tel"),
        Language("tg", "Tajik", "Cyrl", "ғӣқҷ", "tgk"),
        Language("th", "Thai", "Thai", "กทย", "tha"),
        Language("tl", "Tagalog", "Latn", "ñ", "tgl fil filipino"),
        Language("tr", "Turkish", "Latn", "ğışçö", "tur"),
        Language("ug", "Uyghur", "Arab", "ۇۆې", "uig"),
        Language("uk", "Ukrainian", "Cyrl", "єїґ", "ukr"),
        Language("ur", "Urdu", "Arab", "ٹڈے", "urd"),
        Language("vi", "Vietnamese", "Latn", "ạếệộợừ", "vie"),
        Language("zh", "Chinese", "Hans", "们这", "zho chi ch cn chi-sim"),
        Language(
            "zh-Hant",
            "Chinese (traditional)",
            "Hant",
            "們這",
            "zh-tw zh-hk zh-mo cht chi-tra chinese-cht",
        ),
    )
}
