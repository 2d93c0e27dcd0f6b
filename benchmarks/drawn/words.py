"""Text to draw."""

WORDS = """address agreement annual balance before budget change company contract copy customer
delivery department during early family figure following general goods house included later letter
market meeting member month morning office order paper payment people period please price project
quality quarter receive record report return review service should signed station summer supply
system table travel under value water weekly winter""".split()  # noqa: SIM905
# Many lie one letter from a common word, or from a commoner name.
NAMES = """Wamer Tumer Smyth Clarke Browning Fischer Kowalski Nakamura Oyelaran Hamell Bamett Tomson
Lindqvist Vasquez Moore Whyte Blacke Stoune Carver Phillipps Acosta Osborne Ivanov Zhou Cormick
Summerr Flickr Tumblr Bolte Northe Singh Costa""".split()  # noqa: SIM905
CHINESE = [
    "货物应在月底之前送到",
    "请核对以下各项内容",
    "本合同一式两份双方各执一份",
    "付款方式为银行转账",
    "项目已经通过初步审查",
    "发票随货物一起寄出",
    "感谢您一直以来的支持",
    "维修费用由卖方负责",
]
JAPANESE = [
    "きょうはちょっと寒いですね。",
    "駅までゆっくり歩きました。",
    "学校でしゃしんをとった。",
    "きっぷを買って、電車に乗った。",
    "東京のきっさてんで待っています。",
    "お茶をいっぱい飲みました。",
]
_CAPITALS = "ABCDEFGHKMNPRTUVWXYZ"  # no O, I or S, which some fonts draw as digits


def phrase(chance, count):
    return " ".join(chance.choices(WORDS, k=count))


def amount(chance):
    text = f"{chance.randrange(10 ** chance.randint(2, 8)) / 100:,.2f}"
    european = text.translate(str.maketrans(",.", ".,"))
    share = f"{chance.randrange(1000) / 10}%"
    return chance.choice(
        [text, text, european, european, f"-{text}", f"${text}", f"({text})", share]
    )


def code(chance):
    letters, number = "".join(chance.choices(_CAPITALS, k=3)), chance.randrange(10, 99999)
    return chance.choice(
        [
            f"{letters}-{number}/{chance.randrange(100)}",
            f"{letters}{number}{letters[0]}",
            f"{chance.choice(['ITEM', 'ROOM', 'CASE', 'GATE'])}{number % 10}",
            f"{number % 500}{chance.choice(['ml', 'kg', 'cm', 'oz', 'MB'])}",
            f"{chance.choice(WORDS)}_{number % 1000}_v{number % 7}.{chance.choice(['pdf', 'csv'])}",
            str(chance.randrange(10**11)).zfill(12),
        ]
    )


def address(chance):
    one, other = (name.lower() for name in chance.sample(NAMES, 2))
    number = chance.randrange(20, 999)
    return chance.choice(
        [
            f"{one}@{other}.example",
            f"{other[0]}.{one}{number}@example.net",
            f"example.org/{one}-{number}",
        ]
    )


def date(chance):
    day, month, year = chance.randint(1, 28), chance.randint(1, 12), chance.randint(1995, 2030)
    return chance.choice(
        [f"{year}-{month:02}-{day:02}", f"{day:02}.{month:02}.{year}", f"{month}/{day}/{year}"]
    )


def field(chance):
    return chance.choice([amount, code, address, date, lambda _: chance.choice(NAMES)])(chance)
