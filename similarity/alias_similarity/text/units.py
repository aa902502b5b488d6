# ruff: noqa: RUF001  (Russian units look like Latin letters)
"""Units of measurement, and the one spelling of an amount. Names are as normalised: lower case, without accents."""

import re
from dataclasses import dataclass
from fractions import Fraction


@dataclass(frozen=True)
class Dimension:
    """Amounts that can be converted into each other. Imperial ones are apart from metric, as sellers round them."""

    name: str
    symbol: str  # of its base unit
    others: tuple[tuple[str, Fraction | int, int], ...] = ()  # a symbol, its size, and the least amount spelt in it

    def spell(self, amount: Fraction) -> str:
        """In the largest unit that needs one decimal at most, which mostly leaves a number as it was written.

        >>> [MASS.spell(Fraction(grams)) for grams in ("0.5", "500", "1500", "1234")]
        ['500mg', '500g', '1.5kg', '1234g']
        """
        for symbol, size, least in self.others:
            if amount < 1 if size < 1 else (amount >= least and (amount * 10 / size).denominator == 1):
                return _decimal(amount / size) + symbol
        return _decimal(amount) + self.symbol


@dataclass(frozen=True)
class Unit:
    dimension: Dimension
    size: Fraction  # in its dimension's base unit
    symbol: str

    def is_ambiguous(self, number: str) -> bool:
        """Whether its one mark may part thousands or decimals, as in 1,500 l and 1.250 mg."""
        if not re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", number) or self.symbol in _WHOLE:
            return False
        return not (self.symbol in _SMALL and number.endswith("00"))

    def amount(self, number: str) -> Fraction:
        """So many of this unit, in the base unit. The number must not be ambiguous."""
        value = self._value(number)
        if self.dimension is DATA and value % 1024 == 0:  # 1024 MB and 1000 MB are both sold as 1 GB
            value = value / 1024 * 1000
        return value * self.size

    def _value(self, number: str) -> Fraction:
        if "/" in number:
            return sum(map(Fraction, re.split("[ -]", number)), Fraction())
        if grouped := re.fullmatch(r"([1-9]\d{0,2}(([., ])\d{3})(\3\d{3})*)(?:[.,](\d+))?", number):
            whole, _, mark, _, decimals = grouped.groups()
            return Fraction(f"{whole.replace(mark, '')}.{decimals or 0}")
        return Fraction(number.replace(",", ".").replace(" ", ""))


def _decimal(value: Fraction) -> str:
    return f"{float(value):.{4 if value >= 0.1 else 8}f}".rstrip("0").rstrip(".")


MASS = Dimension("mass", "g", (("kg", 1000, 1000), ("mg", Fraction(1, 1000), 0)))
VOLUME = Dimension("capacity", "ml", (("l", 1000, 1000),))
LENGTH = Dimension("length", "mm", (("km", 10**6, 10**7), ("m", 1000, 1000)))
OUNCES = Dimension("ounces", "oz", (("lb", 16, 80),))
FLUID_OUNCES = Dimension("fluid ounces", "floz", (("gal", 128, 128),))
INCHES = Dimension("inches", "in", (("ft", 12, 72),))
DATA = Dimension("data", "kb", (("tb", 10**9, 10**9), ("gb", 10**6, 10**6), ("mb", 1000, 1000)))
POWER = Dimension("power", "w")
VOLTAGE = Dimension("voltage", "v")
FREQUENCY = Dimension("frequency", "hz", (("ghz", 10**9, 10**9), ("mhz", 10**6, 10**6), ("khz", 1000, 10**4)))
CHARGE = Dimension("charge", "mah", (("ah", 1000, 50_000),))
ENERGY = Dimension("energy", "wh")
PIXELS = Dimension("pixels", "mp")
COUNT = Dimension("count", "pk")
PERCENTAGE = Dimension("percentage", "pct")
_WHOLE = ("pk", "mah")  # these never have three decimals
_SMALL = ("g", "ml", "mm", "w", "wh", "hz", "kb")  # these may, as in 3.175 mm, but nobody pads 1.5 ml to 1.500 ml


def _metric(prefix: str, russian: str, names: tuple[str, str]) -> str:
    return " ".join([*(prefix + name for name in names[0].split()), *(russian + name for name in names[1].split())])


_GRAMS = "gram grams gramme grammes gramm grammi grammo gramo gramos grama gramas", "грамм грамма граммов"
_LITRES = "litre litres liter liters litro litros litri", "литр литра литров"
_METRES = "metre metres meter meters metro metros metri", "метр метра метров"
# An underscore stands for a space, a point, both or neither.
_NAMES: tuple[tuple[Dimension, int | str, str], ...] = (
    (MASS, "1/1000000", "mcg ug \u03bcg мкг " + _metric("micro", "микро", _GRAMS)),
    (MASS, "1/1000", "mg мг " + _metric("milli", "милли", _GRAMS)),
    (MASS, 1, "g gr grs gm gms grm г гр " + _metric("", "", _GRAMS)),
    (MASS, 1000, "kg kgs kilo kilos quilo quilos кг " + _metric("kilo", "кило", _GRAMS)),
    (VOLUME, 1, "ml mls mililiter mililitro mililitros мл " + _metric("milli", "милли", _LITRES)),
    (VOLUME, 10, "cl " + _metric("centi", "санти", _LITRES)),
    (VOLUME, 100, "dl " + _metric("deci", "деци", _LITRES)),
    (VOLUME, 1000, "l lt ltr ltrs lts л " + _metric("", "", _LITRES)),
    (LENGTH, 1, "mm milimeter milimetro milimetros мм " + _metric("milli", "милли", _METRES)),
    (LENGTH, 10, "cm cms zentimeter sentimeter см " + _metric("centi", "санти", _METRES)),
    (LENGTH, 1000, "m mtr mtrs м " + _metric("", "", _METRES)),
    (LENGTH, 10**6, "km км " + _metric("kilo", "кило", _METRES)),
    (OUNCES, 1, "oz ozs ounce ounces onza onzas"),
    (OUNCES, 16, "lb lbs pound pounds"),
    (FLUID_OUNCES, 1, "fl_oz fl_ounce fl_ounces fluid_oz fluid_ounce fluid_ounces"),
    (FLUID_OUNCES, 16, "pint pints"),
    (FLUID_OUNCES, 32, "qt quart quarts"),
    (FLUID_OUNCES, 128, "gal gallon gallons"),
    (INCHES, 1, "\" '' in inch inches inci zoll pouce pouces pulgada pulgadas pollici polegadas дюим дюима дюимов"),
    (INCHES, 12, "ft foot feet"),
    (DATA, 1, "kb kilobyte kilobytes кб"),
    (DATA, 1000, "mb megabyte megabytes мб"),
    (DATA, 10**6, "gb gib gbyte gigabyte gigabytes gigaoctets гб"),
    (DATA, 10**9, "tb tib tbyte terabyte terabytes teraoctets тб"),
    (POWER, 1, "w watt watts vatios вт ватт"),
    (POWER, 1000, "kw kilowatt kilowatts квт"),
    (VOLTAGE, 1, "v volt volts voltios вольт"),
    (VOLTAGE, 1000, "kv kilovolt kilovolts"),
    (FREQUENCY, 1, "hz hertz гц"),
    (FREQUENCY, 1000, "khz kilohertz кгц"),
    (FREQUENCY, 10**6, "mhz megahertz мгц"),
    (FREQUENCY, 10**9, "ghz gigahertz ггц"),
    (CHARGE, 1, "mah мач"),
    (CHARGE, 1000, "ah ач"),
    (ENERGY, 1, "wh втч"),
    (ENERGY, 1000, "kwh"),
    (PIXELS, 1, "mp mega_pixel mega_pixels мп"),
    (COUNT, 1, "pk pks pack packs pck pak pc pcs piece pieces ct count er_pack er_set stuck stueck stk stuks"),
    (COUNT, 1, "pz pezzi piezas pzas uds unidades buah szt шт штук штуки"),
    (PERCENTAGE, 1, "% pct per_cent prozent procent persen pour_cent por_ciento per_cento процент процента процентов"),
)
UNIT_NAMES = [name for _, _, names in _NAMES for name in names.split()]
_UNITS = {
    name.replace("_", ""): Unit(dimension, Fraction(size), re.findall("[a-z]+", names.replace("_", ""))[0])
    for dimension, size, names in _NAMES
    for name in names.split()
}
# What stands before a count.
PACKS_OF = (
    *("pack_of", "pk_of", "set_of", "box_of", "case_of", "lot_de", "pack_de", "paquet_de", "paquete_de"),
    *("confezione_da", "set_di", "set_van", "isi"),
)


def unit_named(name: str) -> Unit:
    return _UNITS[re.sub("[ .-]", "", name)]
