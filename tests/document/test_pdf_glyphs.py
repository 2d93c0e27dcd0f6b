"""From a PDF's glyphs to the text that a reader sees: accents, ligatures, order and cut words."""

import io
import unicodedata

import pytest
from fontTools.ttLib import TTFont
from hypothesis import given, settings
from hypothesis import strategies as st
from pikepdf import Dictionary, Name

from ocrtet_document.pdf.embedded_text.block_font import block_font
from support.pdfs import embedded_lines, embedded_texts, in_block_font, pdf, text, with_map

# Courier's glyphs are all 0.6 em wide, so an accent at a letter's origin is centred on it.
PITCH, SIZE = 12, 20
NAMES = "grave acute circumflex tilde macron breve dotaccent dieresis ring hungarumlaut caron cedilla ogonek dotlessi"  # fmt: skip
CODES = dict(zip("\u0300\u0301\u0302\u0303\u0304\u0306\u0307\u0308\u030a\u030b\u030c\u0327\u0328ı", range(128, 142), strict=True))  # fmt: skip
BELOW = {"\u0323": (ord("."), -0.2), "\u0326": (ord(","), -0.2), "\u0331": (CODES["\u0304"], -0.7)}


def with_accent_glyphs(document):
    names = [Name(f"/{name}") for name in NAMES.split()]
    document.pages[0].Resources.Font.M.Encoding = Dictionary(BaseEncoding=Name.WinAnsiEncoding, Differences=[128, *names])  # fmt: skip


def set_like_tex(line, order, y=700):
    """Each accent is a glyph of its own, drawn `order` its letter. Spaces are only gaps."""
    glyphs, column, height = [], -1, 0
    decomposed = unicodedata.normalize("NFD", line)
    for character, following in zip(decomposed, decomposed[1:] + " ", strict=True):
        if character in BELOW:
            glyphs.append((column, True, *BELOW[character]))
        elif unicodedata.combining(character):
            is_above = unicodedata.combining(character) == 230
            glyphs.append((column, True, CODES[character], height * is_above))
            height += 0.22 * is_above
        else:
            column, height = column + 1, 0.2 * (character.isupper() or character in "bdfhklt")
            is_dotless = character == "i" and unicodedata.combining(following) == 230
            if character != " ":
                glyphs.append((column, False, CODES["ı"] if is_dotless else ord(character), 0))
    keys = {"before": lambda x: (x[0], not x[1]), "after": lambda x: x[:2], "last": lambda x: x[1]}
    return [
        f"BT /M {SIZE} Tf {20 + PITCH * column} {y + SIZE * rise:g} Td <{code:02x}> Tj ET\n"
        for column, _, code, rise in sorted(glyphs, key=keys[order])
    ]


@pytest.mark.parametrize("order", ["before", "after", "last"])
def test_accents_join_their_letters_wherever_they_are_drawn(order):
    lines = ["Ján Mináč, Bašić, Émile Zoë, Martínez", "Erdős Çelik Ångström Żubr Tōkyō Wąs", "Kṛṣṇa ṯalḵ Ștefan Nguyễn Ǖ lǜ ệ à ğ"]  # fmt: skip
    content = "".join(x for n, line in enumerate(lines) for x in set_like_tex(line, order, 700 - 24 * n))  # fmt: skip
    assert embedded_texts(pdf(content, change=with_accent_glyphs)) == lines


ACCENTED = st.tuples(st.sampled_from("aeiouncszAEOZ"), st.sampled_from(["", *list(CODES)[:-1]]))


@settings(max_examples=15, deadline=None, derandomize=True)
@given(
    st.lists(st.lists(ACCENTED.map("".join), min_size=1, max_size=5).map("".join), min_size=1, max_size=4),
    st.sampled_from(["before", "after", "last"]),
    st.sampled_from([0, 90]),
)  # fmt: skip
def test_any_accented_words_come_back_as_typed(words, order, turn):
    def change(document):
        with_accent_glyphs(document)
        document.pages[0].Rotate, document.pages[0].MediaBox = turn, [0, 650, 400, 750]

    line = unicodedata.normalize("NFC", " ".join(words))
    assert " ".join(embedded_texts(pdf("".join(set_like_tex(line, order)), change=change))) == line


def test_signs_in_code_stay_themselves_even_in_tight_rows():
    rows = ["a ^ b x^2 ~/bin `ls` i^j", "^^^^^~~~~~`````.....,,,,", "under every sign a glyph"]
    content = "".join(text(row, y=700 - 12 * n, font="M") for n, row in enumerate(rows))
    assert embedded_texts(pdf(content)) == rows


def test_a_white_accent_changes_no_letter():
    content = text("Rene", font="M") + text("´", 72 + 3 * 7.2, font="M", state="1 g")
    assert embedded_texts(pdf(content)) == ["Rene"]


def test_a_dotless_j_and_a_negated_sign():
    runs = [("ˇ", 0.5), -0.4, ("\uf6be", 0.3), ("a", 0.5), 0.3, ("\u0338", 0.5), -0.5, ("=", 0.5)]
    content, change = in_block_font(runs)
    assert embedded_texts(pdf(content, change=change)) == ["ǰa ≠"]


def test_the_bar_of_polish_l_has_the_code_of_a_space_in_tex():
    def change(document):
        font = document.pages[0].Resources.Font.M
        program = document.make_stream(block_font((12,) * 256) + b"/suppress")
        font.Subtype, font.BaseFont, font.FirstChar, font.Widths = Name.TrueType, Name.CMR10, 0, [600] * 256  # fmt: skip
        font.FontDescriptor = Dictionary(FontName=Name.CMR10, Flags=4, FontFile2=program)
        del font.Encoding
        with_map({c: c for c in "Lablyid"}, "/M")(document)

    content = "BT /M 14 Tf 72 700 Td [(bia )600(ly)-333( )600(Lad)] TJ ET"
    assert embedded_texts(pdf(content, change=change)) == ["biały Ład"]


def glyph_runs(drawn):
    """Glyphs are set apart by `|`. A reph and other marks have no advance."""
    return [
        0.26 if glyph == " " else (glyph, 0 if glyph == "र्" or unicodedata.category(glyph[0]) == "Mn" else 0.6)
        for glyph in drawn.split("|")
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("drawn", "typed"),
    [
        ("ि|क|त|ा|ब| |ग|ि|ण|त| |ि|म|ल", "किताब गणित मिल"),
        ("ि|स्|थ|ि|त| |श|ि|क्त| |िं|ह|द|ी", "स्थिति शक्ति हिंदी"),
        ("ध|म|र्| |क|ा|ि|म|र्|क| |ि|ज|़|द", "धर्म कार्मिक ज़िद"),
        ("ে|দ|শ| |ে|ক|া|থ|া| |ি|ক", "দেশ কোথা কি"),
        ("ਿ|ਕ|ਤ|ਾ|ਬ| |િ|ક|ત|ા|બ| |େ|ଦ|ଶ", "ਕਿਤਾਬ કિતાબ ଦେଶ"),
        ("ெ|க|ா|டு| |இ|ல்|ை|ல", "கொடு இல்லை"),
        ("േ|ക|ര|ള|ം| |െ|ക|ാ|ച്ച|ി", "കേരളം കൊച്ചി"),
        ("ෙ|ක|ා|ළ|ඹ| |ෙ|ද|්|ශ", "කොළඹ දේශ"),
        ("ေ|န| |ြ|မ|န|်| |ေ|ြ|က| |ေ|က|ျ", "နေ မြန် ကြေ ကျေ"),
        ("េ|ក|ី|ត| |ែ|ខ|្ម|រ", "កើត ខ្មែរ"),
        ("เ|ป|็|น| |ไ|ท|ย", "เป็น ไทย"),
        ("क|ि|त|ा|ब| |ग|ण|ि|त| |ग|त|ि", "किताब गणित गति"),
    ],
    ids=["Hindi", "conjuncts", "reph", "Bengali", "Gurmukhi, Gujarati, Odia", "Tamil", "Malayalam", "Sinhala", "Myanmar", "Khmer", "Thai", "drawn as typed"],
)  # fmt: skip
def test_indic_text_comes_in_the_order_of_typing(drawn, typed):
    content, change = in_block_font(glyph_runs(drawn))
    assert embedded_texts(pdf(content, change=change)) == [unicodedata.normalize("NFC", typed)]


def stated(words, content):
    return f"/Span <</ActualText <feff{words.encode('utf-16-be').hex()}>>> BDC {content} EMC\n"


def test_actual_text_stands_for_all_the_text_objects_of_its_run():
    syllable = text("a", 72, font="M") + text("b", 79.2, font="M")
    content = stated("कि", syllable) + stated("ता", text("c", 86.4, font="M")) + stated("दिन", text("de", 98, font="M"))  # fmt: skip
    assert embedded_texts(pdf(content)) == ["किता दिन"]


def test_actual_text_for_several_words_or_rows():
    rows = text("first row", y=680) + text("second row", y=660)
    content = stated("Zoë Müller", text("Zoe Muller")) + stated("something else", rows)
    assert embedded_texts(pdf(content)) == ["Zoë Müller", "first row", "second row"]


@pytest.mark.parametrize("meaning", [" ", "f", "i"], ids=["a space", "its first letter", "its last letter"])  # fmt: skip
def test_only_the_words_with_a_wrongly_mapped_ligature_are_left_to_ocr(meaning):
    def change(document):
        with_map({"#": meaning})(document)
        document.pages[0].Resources.Font.T.Encoding = Dictionary(Differences=[ord("#"), Name.fi])

    content = text("Fifty #les will be speci#ed with hi# fit", font="T", size=14)
    lines = embedded_lines(pdf(content, change=change), dpi=144)
    assert [line.text for line in lines] == ["Fifty", "", "will be", "", "with", "", "fit"]
    assert lines[1].quad[0][0] < lines[0].quad[1][0] + 4  # the ligature is inside its word's quad


@pytest.mark.parametrize("how", ["clipped", "painted over"])
@pytest.mark.parametrize("edge", [147, 149.5, 152, 160])
def test_a_word_that_is_cut_off_ends_at_the_cut_and_spoils_no_other(how, edge):
    long, after = text("Kettles from the warehouse", font="M"), text("KD-1787", edge + 2, font="M")
    cut = f"q 0 0 {edge} 792 re W n {long} Q" if how == "clipped" else f"{long} q 1 g {edge} 690 300 30 re f Q"  # fmt: skip
    lines = embedded_lines(pdf(f"{cut} {after}"), dpi=216)
    *kept, code = " ".join(line.text for line in lines).split()
    assert code == "KD-1787" and kept in (["Kettles", x] for x in ("fr", "fro", "from"))
    (left, _), (right, _), *_ = lines[0].quad
    last = len(" ".join(kept)) - 1
    assert left + lines[0].spans[last][1] * (right - left) <= 3 * edge + 3


def test_text_of_which_only_a_strip_shows_is_not_taken():
    covered = text("Paid to") + text("MARLOWICK", 120) + "115 701.5 120 20 re f"
    assert embedded_texts(pdf(covered), dpi=200) == ["Paid to"]


def test_an_amount_does_not_come_back_without_its_covered_point():
    covered = text("Total 11.70", font="M") + "1 g 130 698 6.5 6 re f"
    assert embedded_texts(pdf(covered), dpi=200) == ["Total"]


BLOCKS = tuple(0 if code == ord(" ") else 12 for code in range(256))


def simple_block_font(program, **entries):
    """A `change` that makes /M an embedded font with these entries, and no mapping of its own."""

    def change(document):
        descriptor = Dictionary(FontName=Name.Blocks, Flags=4, FontFile2=document.make_stream(program))  # fmt: skip
        document.pages[0].Resources.Font.M = Dictionary(Subtype=Name.TrueType, BaseFont=Name.Blocks, FirstChar=0, Widths=[600] * 256, FontDescriptor=descriptor, **entries)  # fmt: skip

    return change


def test_a_ligature_is_known_by_the_name_of_its_glyph():
    encoding = Dictionary(BaseEncoding=Name.WinAnsiEncoding, Differences=[ord("#"), Name("/T_h"), Name("/f_f_i")])  # fmt: skip
    change = simple_block_font(block_font(BLOCKS), Encoding=encoding)
    assert embedded_texts(pdf(text("#e o$ce", font="M"), change=change)) == ["The office"]


def test_codes_beyond_ascii_are_left_to_ocr_in_a_font_that_names_no_encoding():
    font = TTFont(io.BytesIO(block_font(BLOCKS)))
    (codes,) = font["cmap"].tables
    codes.platformID, codes.cmap = (
        1,
        {x & 0xFF: name for x, name in codes.cmap.items()},
    )  # the Mac's
    font.save(file := io.BytesIO())
    data = pdf(text("Total €59,50 paid", font="M"), change=simple_block_font(file.getvalue()))
    assert embedded_texts(data) == ["Total", "", "paid"]


def bitmap_font(document):
    """Like those of old TeX: Type 3, with glyph names that mean nothing."""
    block = document.make_stream(b"600 0 100 0 500 600 d1 100 0 400 600 re f")
    names = [f"/a{code}" for code in range(128)]
    document.pages[0].Resources.Font.M = Dictionary(
        Subtype=Name.Type3, FontMatrix=[0.001, 0, 0, 0.001, 0, 0], FontBBox=[0, 0, 600, 600], FirstChar=0, Widths=[600] * 128,
        CharProcs=Dictionary(dict.fromkeys(names, block) | {"/a32": document.make_stream(b"600 0 d0")}), Encoding=Dictionary(Differences=[0, *map(Name, names)]),
    )  # fmt: skip


def test_a_font_with_no_mapping_is_taken_as_ascii_only_where_that_spells_prose():
    prose = "their advice on this version cost 1,234.50"
    with_accent = f"BT /M 12 Tf 72 700 Td [({prose} J\\023)600(an)] TJ ET"
    assert embedded_texts(pdf(with_accent, change=bitmap_font)) == [prose, ""]
    shifted = "".join(chr(ord(c) + 3) if c.isalpha() else c for c in prose)
    assert embedded_texts(pdf(text(shifted, font="M"), change=bitmap_font)) == [""]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (text("10 litres", font="M") + text("next row", y=680) + text("3", 86.4, 705, 7, "M"), "10³ litres"),
        (text("2", 79.2, 705, 7, "M") + text("x", font="M"), "x²"),
        (text("assi", font="M") + text("next row", y=680) + text("gned", 100.8, font="M"), "assigned"),
        (text("120", font="M") + text("next row", y=680) + text("45", 93.6, font="M"), "120 45"),
        (text("Öko-Kontr-Nr.:", font="M", state="3.5 Tc"), "Öko-Kontr-Nr.:"),
    ],
    ids=["exponent last", "exponent first", "halves", "two figures", "letter spacing"],
)  # fmt: skip
def test_the_pieces_of_a_word_are_joined_in_whatever_order_they_are_drawn(content, expected):
    assert embedded_texts(pdf(content))[0] == expected


def test_a_name_typed_over_a_row_of_underscores_is_taken():
    content = text("_" * 20) + text("Zoë Müller", 80, 701)
    assert sorted(embedded_texts(pdf(content), dpi=200)) == ["Zoë Müller", "_" * 20]


def test_an_amount_that_a_long_label_runs_into_is_taken():
    content = text("Direct debit of:") + text("29.99", 140)
    assert sorted(embedded_texts(pdf(content))) == ["29.99", "Direct debit of:"]


@pytest.mark.parametrize("glyph_by_glyph", [False, True])
def test_a_covered_amount_under_its_correction_stays_out(glyph_by_glyph):
    def amount(digits):
        parts = enumerate(digits if glyph_by_glyph else [digits])
        return "".join(text(part, 120 + 7.2 * n, font="M") for n, part in parts)

    content = text("Total") + amount("1853") + "q 1 g 118 695 60 20 re f Q " + amount("7246")
    found = " ".join(embedded_texts(pdf(content), dpi=200))
    assert not set("1853") & set(found) and (glyph_by_glyph or "7246" in found)


def test_stretched_letters_are_no_ligatures():
    content = text("it is lit") + text("of the first", y=680, state="190 Tz")
    assert embedded_texts(pdf(content)) == ["it is lit", "of the first"]


@pytest.mark.parametrize("turn", ["1 0 0 1", "0.94 0.34 -0.34 0.94"], ids=["level", "slanted"])
def test_a_watermark_does_not_bring_a_covered_name_to_light(turn):
    covered = text("Paid to Wu Marlowick in March") + "q 1 g 111 695 78 18 re f Q "
    watermark = f"q {turn} 125 660 cm " + text("HH", 0, 0, 90, "B", "0.8 g") + "Q"
    found = " ".join(embedded_texts(pdf(covered + watermark))).split()
    assert set(found) - {"in", "March"} == {"Paid", "to", "HH"}
