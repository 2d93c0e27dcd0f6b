"""Bills in other scripts, as HTML, so that a browser shapes and orders their text.

The sentences are model-written.
"""

import html
import io
import random
from typing import NamedTuple

import pypdfium2


class Wording(NamedTuple):
    script: str
    fonts: list[str]
    """From Debian's fonts-noto-core, fonts-dejavu-core and fonts-liberation."""
    sentences: list[str]
    header: list[str]
    goods: list[str]
    digits: str = "0123456789"


_LATIN = ["Noto Sans", "Noto Serif", "Liberation Sans", "Liberation Serif"]
_ARABIC = ["Noto Naskh Arabic", "Noto Sans Arabic", "DejaVu Sans"]
WORDINGS = {
    "ru": Wording("Cyrl", _LATIN, [
        "Счет на оплату № {number} от {date}", "Поставщик: ООО «Северный ветер», Москва",
        "Итого к оплате {amount} руб. с учетом налога", "Вопросы пишите на {mail} в будни",
        "Товар (ноутбук Lenovo) выдан со склада", "СУММА НЕ ВОЗВРАЩАЕТСЯ",
    ], ["Товар", "Кол-во", "Сумма"], ["Бумага", "Сахар", "Кресло", "Рама", "Масло"]),
    "el": Wording("Grek", _LATIN, [
        "Τιμολόγιο αριθμός {number} της {date}", "Πελάτης: Νίκος Παπαδόπουλος, Αθήνα",
        "Το τελικό ποσό είναι {amount} ευρώ", "Γράψτε στο {mail} για ερωτήσεις",
        "Ο υπολογιστής (Lenovo) παραδόθηκε χθες", "ΤΟ ΠΟΣΟ ΔΕΝ ΕΠΙΣΤΡΕΦΕΤΑΙ",
    ], ["Είδος", "Ποσότητα", "Ποσό"], ["Χαρτί", "Ζάχαρη", "Καρέκλα", "Λάδι", "Μέλι"]),
    "ar": Wording("Arab", _ARABIC, [
        "فاتورة رقم {number} بتاريخ {date}", "اسم العميل: محمد عبد الرحمن",
        "المبلغ المستحق {amount} ريال مع الضريبة.", "راسلونا على {mail} في أيام العمل",
        "تم تسليم الجهاز (Lenovo) إلى المخزن", "الخصم {share}% على البضاعة (بدون الشحن)",
    ], ["الصنف", "الكمية", "المبلغ"], ["ورق", "سكر", "كرسي", "زيت", "طاولة"]),
    "fa": Wording("Arab", _ARABIC, [
        "صورتحساب شماره {number} برای پرداخت", "نام خریدار: پرویز کریمی",
        "مبلغ کل {amount} ریال است که باید پرداخت شود.", "این کالا چند روز پیش از انبار خارج شد",
    ], ["کالا", "تعداد", "مبلغ"], ["کاغذ", "شکر", "صندلی", "روغن", "چای"], "۰۱۲۳۴۵۶۷۸۹"),
    "hi": Wording("Deva", ["Noto Sans Devanagari", "Noto Serif Devanagari"], [
        "बिल संख्या {number} दिनांक {date}", "खरीदार का नाम: सुनीता कुमारी",
        "कुल राशि {amount} रुपये है।", "सवाल हों तो {mail} पर लिखें",
        "सामान (Lenovo) कल गोदाम से भेजा गया",
    ], ["सामान", "मात्रा", "राशि"], ["कागज", "चीनी", "कुरसी", "तेल", "चावल"]),
    "th": Wording("Thai", ["Noto Looped Thai", "Noto Serif Thai"], [
        "ใบแจ้งหนี้เลขที่ {number} วันที่ {date}", "ชื่อลูกค้า: สมชาย ใจดี",
        "ยอดรวมทั้งสิ้น {amount} บาท", "สอบถามได้ที่ {mail} ในวันทำการ",
        "สินค้า (Lenovo) ส่งจากคลังแล้ว",
    ], ["สินค้า", "จำนวน", "ราคา"], ["กระดาษ", "น้ำตาล", "เก้าอี้", "น้ำมัน", "ข้าว"]),
    "de": Wording("Latn", _LATIN, [
        "Rechnung Nummer {number} vom {date}", "Empfänger: Jürgen Müller, Köln",
        "Bitte überweisen Sie {amount} € für die Ware", "Größere Beträge prüfen wir zweimal",
    ], ["Ware", "Menge", "Betrag"], ["Papier", "Käse", "Stühle", "Öl", "Nüsse"]),
}  # fmt: skip


class Bill(NamedTuple):
    html: str
    sentences: list[str]
    table: list[list[str]]
    """In reading order, as the sentences are."""
    fields: list[str]
    """The numbers, dates, amounts and addresses among both."""


def bill(tag, seed=0):
    wording, chance, fields = WORDINGS[tag], random.Random(f"{tag} {seed}"), []

    def field(text):
        fields.append(text.translate(str.maketrans("0123456789", wording.digits)))
        return fields[-1]

    def amount():
        return field(f"{chance.uniform(1, 10 ** chance.randint(2, 5)):,.2f}")

    makers = {
        "number": lambda: field(str(chance.randint(1000, 999_999))),
        "date": lambda: field(f"{chance.randint(10, 28)}/0{chance.randint(1, 9)}/2025"),
        "amount": amount,
        "share": lambda: field(str(chance.randint(11, 49))),
        "mail": lambda: field("sales@example.com"),
    }
    sentences = [
        text.format(**{name: make() for name, make in makers.items() if f"{{{name}}}" in text})
        for text in wording.sentences
    ]
    rows = [[x, field(str(chance.randint(1, 12))), amount()] for x in wording.goods]
    table = [wording.header, *rows]
    cells = "".join(f"<tr>{''.join(f'<td>{x}</td>' for x in row)}</tr>" for row in table)
    body = f"{paragraphs(sentences)}<table>{cells}</table>"
    font, size = chance.choice(wording.fonts), chance.choice((11, 12, 14))
    return Bill(sheet(body, font, size, wording.script == "Arab"), sentences, table, fields)


def paragraphs(texts):
    return "".join(f"<p>{html.escape(text)}</p>" for text in texts)


def sheet(body, font="Noto Sans", points=13, from_right=False):
    style = (
        "@page { size: 150mm 190mm; margin: 10mm }"
        f"body {{ font: {points}pt '{font}', 'Noto Sans' }}"
        "p { margin: .4em 0 } table { border-collapse: collapse; margin-top: 1em }"
        "td { border: 1px solid; padding: .1em 1.2em }"
    )
    direction = "rtl" if from_right else "ltr"
    return f"<meta charset=utf-8><style>{style}</style><body dir={direction}>{body}"


def picture_of(pdf, dpi=150, degrees=0):
    """Its first page as a PNG, turned clockwise."""
    image = pypdfium2.PdfDocument(pdf)[0].render(scale=dpi / 72, rotation=degrees).to_pil()
    image.save(file := io.BytesIO(), "PNG")
    return file.getvalue()
