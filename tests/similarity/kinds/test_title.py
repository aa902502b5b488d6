import itertools
import random

import pytest

import alias_em
from alias_em.data.dataset import Dataset
from alias_em.learning.features import default_calls
from alias_engine.io.table import Table
from alias_engine.language.parser import parse_rules
from alias_similarity.kind import ColumnSample
from alias_similarity.kinds.title import TITLE
from alias_similarity.runtime.texts import Texts
from alias_similarity.text import ordinals, units
from alias_similarity.text.normalise import as_punctuated, as_words
from alias_similarity.text.quantities import as_title
from tests.helpers import rule, score, table

SPELLINGS = {
    "1kg": ["1 kg", "1000 g", "1 kilo", "1,000g", "1.000 g", "1 000 g", "1.0KG", "1 кг", "1000 Gramm", "1,00 kg"],
    "500g": ["500 g", "0.5kg", ".5 kg", "1/2 kg", "½ kilo", "500gr", "500 г", "0,500 kg"],
    "1.5l": ["1.5 l", "1,500 ml", "1500ml", "1½ litres", "1 1/2 Liter", "1,5 л"],
    "750ml": ["750 ml", "0.75 l", "0,75 L", "75 cl", "3/4 litre", "750-ml"],
    "12in": ['12"', "12-inch", "12 in", "12 in.", "12''", "12”", "12″", "12 Zoll", "1 ft", "12 дюймов"],
    "16oz": ["16 oz", "1 lb", "1 pound"],
    "12floz": ["12 fl oz", "12 fl. oz.", "12floz", "12 fluid ounces"],
    "200mm 300mm": ["20x30cm", "20 x 30 cm", "20cm × 30cm", "200*300 mm", "20х30 см"],
    "1.2m 600mm": ["1200 x 600 mm", "120x60cm"],
    "18mm 55mm": ["18-55mm", "18–55 mm", "18mm-55mm"],
    "1tb": ["1 TB", "1000GB", "1024 GB", "1 terabyte"],
    "4gb 64gb": ["4/64GB", "4GB/64GB", "4 GB 64 GB"],
    "1200w": ["1200 W", "1.2 kW", "1,200 watts", "1200 Вт"],
    "12v": ["12V", "12-volt"],
    "2.4ghz": ["2.4 GHz", "2400MHz", "2,4 ГГц"],
    "5000mah": ["5000 mAh", "5,000mAh", "5 Ah"],
    "6pk": [
        "6 pack",
        "6-pk",
        "pack of 6",
        "Six-Pack",
        "6 pcs",
        "6er Pack",
        "lot de 6",
        "isi 6 pcs",
        "6 шт.",
        "6 Stück",
    ],
    "6pk 330ml": ["6x330ml", "6 x 0,33 l", "330ml x 6", "33cl, pack of 6", "330 ml 6-pack", "6×330 ml", "6x 330ml"],
    "3.5pct": ["3.5%", "3,5 %", "3.5 per cent"],
    "2in1": ["2 in 1", "2-in-1", "2in1"],
    "volume 2": ["Vol. 2", "Volume II", "Second Volume", "vol.02", "Volume Two", "Bd. 2", "2. Band", "Tome 2", "том 2"],
    "edition 2": ["2nd ed.", "Second Edition", "2. Aufl.", "2e édition", "2ª edición", "2-е изд.", "Edisi Kedua"],
    "revised edition 3": ["3rd rev. ed.", "Third Revised Edition"],
    "part 1": ["Part I", "Pt. 1", "Part One", "Erster Teil", "première partie", "Часть первая"],
    "book 10": ["Book X", "Book 10", "Tenth Book"],
    "season 3": ["Season 3", "Staffel 3", "3rd Season", "Tercera Temporada"],
    "no 5": ["No. 5", "#5", "Nr. 5", "№5", "n°5", "Number 5"],
    "gen 4": ["4th Generation", "Gen 4", "4th-gen", "gen4"],
    "mark 2": ["Mark II", "Mk2", "MkII", "Mk. 2"],
    "volume 2 edition 3": ["Vol. 2, 3rd ed.", "Volume II (Third Edition)"],
    "2": ["II", "2", "Ⅱ"],
    "5": ["V", "5"],
}


def normalised(*texts):
    return as_title(Texts.of(texts)).strings()


@pytest.mark.parametrize(("expected", "spellings"), SPELLINGS.items())
def test_a_quantity_has_one_spelling(expected, spellings):
    found = normalised(*(f"Thing {each}" for each in spellings))
    assert dict(zip(spellings, found, strict=True)) == dict.fromkeys(spellings, f"thing {expected}")


@pytest.mark.parametrize(
    "text",
    [
        *("Phone 5G 4K", "Canon PG-810", "KX-T500G", "KX-T1500G", "SD-1500G", "Logitech MK320", "Lens f/3.5-5.6G"),
        *("I Robot", "Malcolm X", "Party Mix", "No One Knows", "The Book I Read", "Vi ses", "Shirt XXL", "Gen X"),
        *("1999 in Review", 'The "Apollo 13" story', "2 G-Shock watches", "Set 2 w/ case", "Premier Edition"),
        *("One Piece", "1920x1080", "Room 20 m2", "Agent 007 g", "v2.5 kg", "9" * 400 + " kg", "1/0 kg", "", "%", '"'),
    ],
)
def test_what_is_no_quantity_stays_text(text):
    assert normalised(text) == as_words(Texts.of([text])).strings()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Symphony No. 5 in C", "symphony no 5 in c"),
        ("Volume 500 ml", "volume 500ml"),
        ("Gin 40% vol 70cl", "gin 40pct vol 700ml"),
        ("Lamp AB-1259X 12 Watt", "lamp ab 1259x 12w"),
        ("Phone 6 128 GB", "phone 6 128gb"),
        ("牛奶0.5L装", "牛奶 500ml 装"),
        ("Rocky III (DVD)", "rocky 3 dvd"),
    ],
)
def test_a_number_goes_with_the_right_word(text, expected):
    assert normalised(text) == [expected]


def test_the_known_words_are_written_as_normalised():
    words = [*units.UNIT_NAMES, *units.PACKS_OF, *ordinals.LABELS, *ordinals.NUMERALS, *ordinals.SUFFIXES]
    assert as_punctuated(Texts.of(words)).strings() == words


@pytest.mark.parametrize("measure", ["same", "word_jaccard", "ngram_cosine"])
def test_the_kind_is_recognised_and_every_function_sees_one_spelling(measure):
    assert score(f'{measure}("product")', product=["Basmati Rice 1 kilo", "BASMATI RICE 1,000g"]) == 1
    assert score(f'{measure}("product")', product=["Basmati Rice 1 kilo", "Basmati Rice 500 g"]) < 1


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        ("Rice 1 kg", "1000g of rice", 1),
        ("Cola 330 ml", "Cola 640 ml", 0),
        ("Cola 6 x 330 ml", "Cola 33cl", 1),
        ("Cola 6 x 330 ml", "Cola 12 x 330 ml", 0),
        ("Phone 8GB 256GB", "Phone 256 GB", 1),
        ("Phone 8GB 256GB", "Phone 8GB 128GB", 0),
        ("Phone 5G 200 g", "Phone 4G", None),
        ("Rice 1 lb", "Rice 454 g", None),
        ("Rice 1 kg", "Rice", None),
        ("Rice 1 kg", "", None),
        ("Optics, Vol. 2", "Optics, Volume III", 0),
        ("Optics, Vol. 2", "Optics, 3rd ed.", None),
        ("Vol. 1, Part 2", "Vol. 2, Part 1", 0),
        ("Rocky II", "Rocky 3", 0),
        ("Tank 1,000 L with 5 L can", "Tank 1000 L", None),
        ("Tank 1,000 L", "Tank 1.000 L", None),
        ("Tank 1,000 L, 5 kg", "Tank 1,000 L, 6 kg", 0),
    ],
)
def test_same_quantities(a, b, expected):
    assert score('same_quantities("x")', x=[a, b]) == expected


@pytest.mark.parametrize("fields", ["ALL", 'joined("a", "b")', '"a", "b"'])
def test_quantities_are_pooled_across_columns(fields):
    assert score(f"same_quantities({fields})", a=["Rice 1 kg", "Rice"], b=["white", "bag of 1000 g"]) == 1
    assert score(f"same_quantities({fields})", a=["Rice 1 kg", "Rice"], b=["", "bag of 500 g"]) == 0


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [("Vol. 2, 1st ed.", "First Edition, Volume II", 1), ("Optics, Vol. 2", "Optics", 0), ("Optics", "Waves", 1)],
)
def test_the_quantities_are_a_part(a, b, expected):
    assert score('same(quantities("x"))', x=[a, b]) == expected


@pytest.mark.parametrize(
    ("name", "pattern", "expected"),
    [
        ("x", "Apple Juice {}0 ml", True),
        ("x", "A Handbook of Optics, Vol. {}", True),
        ("film", "Rocky {}", True),
        ("x", "Growth Fund {}", False),
        ("x", "{} W Main St", False),
        ("x", "Jl. Merdeka No. {}", False),
        ("x", "{} Mill Road, 2nd Floor, Apt #4", False),
        ("x", "Mark {} Smith III", False),
    ],
)
def test_which_columns_are_titles(name, pattern, expected):
    texts = [pattern.format(number) for number in range(1, 41)]
    assert TITLE.recognises(ColumnSample(name, texts, len(texts), len(texts))) == expected


def test_the_learner_tries_quantities_alone_and_pooled():
    data = table(a=[f"Red Rice {n} kg" for n in range(1, 30)], b=[f"{'long ' * 6}bag {n}0 cm" for n in range(1, 30)])
    records = Dataset([Table.read(data)]).records_for(parse_rules(rule('same("a")')))
    tried = set(map(str, default_calls(records, [])))
    assert {'same_quantities("a")', 'same_quantities("a", "b")', 'same(quantities("b"))', 'model_codes("b")'} <= tried
    assert 'abbreviation("a")' in tried
    assert 'abbreviation("b")' not in tried


def test_a_column_of_another_kind_keeps_its_meaning():
    assert score('same("x")', 'columns = {"x": "short text"}', x=["Rice 1 kg", "Rice 1000 g"]) == 0
    assert alias_em.Session(table(x=["a", "b"]), kinds={"x": "title"}).kinds == {"x": "title"}


def test_random_amounts_are_equal_only_if_they_are_the_same():
    rng = random.Random(0)
    sizes = {"g": 1, "grams": 1, "kg": 1000, "kilos": 1000}
    amounts = [rng.choice([5, 50, 250]) * rng.randint(2, 30) for _ in range(200)]
    texts = []
    for amount in amounts:
        unit = rng.choice(list(sizes))
        number = f"{amount / sizes[unit]:g}".replace(".", rng.choice(".,"))
        texts.append(f"Flour {number}{rng.choice(['', ' ', '-'])}{rng.choice([unit, unit.upper()])} bag")
    for (a, first), (b, second) in itertools.combinations(zip(amounts, normalised(*texts), strict=True), 2):
        assert (a == b) == (first == second)


def test_any_text_is_read_alike_in_any_company():
    rng = random.Random(0)
    pieces = [
        *"0123456789 ,.-/:x*\"'%#(é名½×",
        " ",
        " ",
        "000",
        "kg",
        "in",
        "vol",
        "ii",
        "pack of",
        "nd",
        "ed",
        "л",
        "ab",
    ]
    texts = ["".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(5000)]
    together = normalised(*texts)
    assert normalised(*texts[::-1]) == together[::-1]
    assert [normalised(text)[0] for text in texts[:200]] == together[:200]
    assert all(title or not words for title, words in zip(together, as_words(Texts.of(texts)).strings(), strict=True))


@pytest.mark.parametrize("unit", ["l", "kg", "mg", "m", "lb", "in", "V", "%", "GB"])
def test_a_mark_before_three_digits_is_not_guessed(unit):
    for unclear in (f"Tank 1,250 {unit}", f"Tank 1.250 {unit}"):
        for clear in (f"Tank 1250 {unit}", f"Tank 1.25 {unit}"):
            assert len(set(normalised(unclear, clear))) == 2
            assert score('same_quantities("x")', x=[unclear, clear]) is None
        assert score('same_quantities("x")', x=[unclear, unclear.upper()]) == 1
        assert score('same_quantities("x")', x=[unclear, unclear.replace("1", "2")]) == 0


@pytest.mark.parametrize(
    ("a", "b", "equal"),
    [
        ("Tank 1,000 L", "Tank 1 L", False),
        ("Drum 2,500 l", "Drum 2.5 l", False),
        ("Mehl 1,000 kg", "Mehl 1000 kg", False),
        ("Mehl 1,000 kg", "Mehl 1.000 kg", False),
        ("Bit 3.175 mm", "Bit 3175 mm", False),
        ("Calcitriol 0.25 mcg", "Calcitriol 0.3 mcg", False),
        ("Tank 1,000 L", "Tank 1,000 litres", True),
        ("Tank 1,000.0 L", "Tank 1000 L", True),
        ("Pins 1,250 pcs", "Pins 1250 pcs", True),
        ("-5 kg", "5 kg", False),
        ("-5 kg", "\u22125000g", True),
        ("Lens -2.5", "Lens 2.5", False),
        ("Rice - 5 kg", "Rice 5 kg", True),
        ("Programming in C#", "Programming in C", False),
        ("Prelude in C# minor", "Prelude in C sharp minor", True),
    ],
)
def test_marks_that_change_a_value(a, b, equal):
    assert (len(set(normalised(a, b))) == 1) == equal


def test_a_negative_amount_does_not_agree_with_a_positive_one():
    assert score('same_quantities("x")', x=["-5 kg", "5 kg"]) is None
