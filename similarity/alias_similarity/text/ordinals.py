# ruff: noqa: RUF001  (Russian words look like Latin ones)
"""The words that number a volume, an edition or a sequel, as normalised: lower case, without accents."""

_LABELS = {
    "volume": "volume vol volumen band bd tome tomo jilid tom том",
    "edition": "edition ed edn auflage aufl ausgabe edicion edizione edicao editie druk edisi издание изд",
    "part": "part pt teil partie parte deel bagian часть",
    "book": "book bk buch livre libro livro boek buku книга кн",
    "season": "season staffel saison temporada stagione seizoen musim сезон",
    "series": "series serie seri серия",
    "episode": "episode ep folge episodio aflevering эпизод",
    "chapter": "chapter kapitel chapitre capitulo capitolo hoofdstuk глава",
    "disc": "disc disk диск",
    "gen": "gen generation generacion generazione geracao generatie generasi поколение поколения",
    "mark": "mark mk",
    "no": "no nr num number numero nummer nomor номер #",
}
LABELS = {word: label for label, words in _LABELS.items() for word in words.split()}
# These are also names and everyday words, so that a number beside them is slight evidence.
COMMON_LABELS = frozenset({"tom", "band", "mark", "mk", "ed", "pt", "bd", "bk", "ep", *_LABELS["no"].split()})
# What may stand between an ordinal and "edition".
REVISIONS = {"revised": "revised", "rev": "revised", "updated": "updated", "expanded": "expanded"}
# What makes digits an ordinal: 2nd, 2e, 2ème, 2ª.
SUFFIXES = ("st", "nd", "rd", "th", "d", "e", "eme", "er", "ere", "re", "de", "te", "a", "o", "е", "я", "и", "ое", "го")


def _counted(stems: str, endings: tuple[str, ...] = ("",)) -> dict[str, int]:
    """The stems count from 1. A bar separates those of one number."""
    numbered = enumerate(stems.split(), 1)
    return {stem + ending: number for number, own in numbered for stem in own.split("|") for ending in endings}


_UP_TO_NINE = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
ROMAN = {"x" * (number // 10) + _UP_TO_NINE[number % 10]: number for number in range(1, 40)}
# Those that are numerals wherever they stand. XX and XXX are sizes and ratings.
PLAIN_ROMAN = [numeral for numeral in ROMAN if len(numeral) > 1 and numeral.strip("x")]
CARDINALS = _counted("one two three four five six seven eight nine ten eleven twelve")
ORDINALS = {
    **_counted(
        "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth fourteenth "
        "fifteenth sixteenth seventeenth eighteenth nineteenth twentieth"
    ),
    **_counted("erst zweit dritt viert funft sechst siebt acht neunt zehnt", ("e", "er", "es")),
    **_counted("premier|premiere deuxieme|seconde troisieme quatrieme cinquieme sixieme septieme huitieme neuvieme"),
    **_counted("primer segund tercer cuart quint sext septim octav noven decim", ("o", "a")),
    **_counted("primeir segund terceir quart quint sext setim oitav", ("o", "a")),
    **_counted("prim second terz quart quint sest settim ottav", ("o", "a")),
    **_counted("eerste tweede derde vierde vijfde zesde zevende achtste negende tiende"),
    **_counted("pertama kedua ketiga keempat kelima keenam ketujuh kedelapan kesembilan kesepuluh"),
    **_counted("перв втор трет четверт пят шест седьм восьм девят десят", ("ыи", "ои", "ии", "ая", "ое", "ья", "ье")),
}
NUMERALS = ROMAN | CARDINALS | ORDINALS
