"""Scales, currencies and units: their names, and how they convert."""

from ragbench.text.figures.lexicon import Lexicon

SCALES = Lexicon(
    {
        1e2: "hundred",
        1e3: "thousand tausend tsd mille mil mila duizend тыс тысяч/а/и ألف हजार हज़ार",
        1e5: "lakh/s लाख",
        1e6: "million/s/en mn mln mio millón millon/es milione milioni milhão milhões miljoen млн"
        " миллион/а/ов مليون",
        1e7: "crore/s करोड़",
        1e9: "billion/s bn bln milliard/e/en/s mrd md/s mil_millones millardo/s miliardo miliardi"
        " bilhão bilhões mil_milhões miljard млрд миллиард/а/ов مليار",
        1e12: "trillion/s tn trn billionen billón billones трлн",
    }
)
# These are scales only beside a currency, or when they touch the number.
SCALE_LETTERS = {"k": 1e3, "m": 1e6, "mm": 1e6, "mil": 1e6, "b": 1e9, "t": 1e12}

_CURRENCIES = {
    "$": "$ dollar/s dólar/es dolar/es dollari buck/s 달러 ドル доллар/а/ов",
    "USD": "usd us$ u.s.$ us_dollar/s u.s._dollar/s us-dollar 美元 美金",
    "CAD": "cad c$ ca$ canadian_dollar/s 加元",
    "AUD": "aud a$ au$ australian_dollar/s 澳元",
    "HKD": "hkd hk$ hong_kong_dollar/s 港元 港币",
    "SGD": "sgd s$ singapore_dollar/s",
    "NZD": "nzd nz$",
    "peso": "peso/s mxn mx$ ₱",
    "BRL": "brl r$ reais",
    "EUR": "€ eur euro/s 欧元 歐元 유로 ユーロ евро يورو",
    "GBP": "£ gbp pound_sterling pounds_sterling livres_sterling libras_esterlinas 英镑",
    "¥": "¥",
    "JPY": "jpy yen/es 円 日元 엔",
    "CNY": "cny rmb yuan/es renminbi 元 块 人民币 위안",
    "KRW": "₩ krw korean_won 원 韩元",
    "INR": "₹ inr rs rupee/s रुपये",
    "CHF": "chf franc/s franken swiss_franc/s",
    "RUB": "₽ rouble/s ruble/s руб рубль рубля рублей",
    "PLN": "pln zł zloty/s",
    "SEK": "sek kronor",
    "NOK": "nok",
    "DKK": "dkk",
    "TRY": "₺ lira",
    "AED": "aed dirham/s",
    "ZAR": "zar",
    "BTC": "₿ btc",
}

_DAY = 86_400
# For each dimension: each unit's size, and its names.
_MEASURES: dict[str, dict[str, tuple[float, str]]] = {
    "share": {
        "%": (1, "% percent per_cent per-cent pct prozent pour_cent por_ciento por_cento per_cento procent"
              " 퍼센트 프로 パーセント процент/а/ов प्रतिशत بالمئة"),
        "‰": (0.1, "‰ per_mille promille"),
    },
    "points": {
        "pp": (1, "percentage_point/s percentage-point/s percent_point/s pp ppt/s %p %포인트 퍼센트포인트"
               " prozentpunkt/e/en point_de_pourcentage points_de_pourcentage punto_porcentual"
               " puntos_porcentuales 个百分点"),
        "bp": (0.01, "basis_point/s bp/s basispunkt/e/en 个基点"),
    },
    "time": {
        "ms": (0.001, "ms millisecond/s/e/es millisekunde/n milisegundo/s 毫秒"),
        "second": (1, "s sec/s second/s/e/es sekunde/n segundo/s 秒 秒钟 초 секунд/а/ы"),
        "minute": (60, "min/s minute/s/n minuto/s minuti 分钟 分鐘 分 분 минут/а/ы"),
        "hour": (3_600, "h hr/s hour/s stunde/n std heure/s hora/s 小时 个小时 小時 時間 시간 час/а/ов"),
        "day": (_DAY, "day/s tag/e/en werktag/e/en arbeitstag/e/en kalendertag/e/en jour/s día/s"
                " dia/s giorno giorni dagen 天 日 个工作日 일 영업일 день дня дней दिन"),
        "week": (7 * _DAY, "wk/s week/s woche/n semaine/s semana/s settimane weken"
                 " 周 週 星期 个星期 주일 주간 주 неделя недели недель"),
        "fortnight": (14 * _DAY, "fortnight/s"),
        "month": (365.25 / 12 * _DAY, "mo month/s monat/e/en mois mes/es mesi maanden"
                  " 个月 個月 ヶ月 か月 개월 달 месяц/а/ев"),
        "year": (365.25 * _DAY, "yr/s year/s annum jahr/e/en ans année/s año/s ano/s anni jaar"
                 " 年 岁 歲 년 살 세 год/а лет"),
        "decade": (3_652.5 * _DAY, "decade/s jahrzehnt/e/en décennie/s década/s"),
        "century": (36_525 * _DAY, "centuries jahrhunderte/n siècles siglos"),
    },
    "length": {
        "nm": (1e-9, "nm nanometer/s nanometre/s 纳米"),
        "µm": (1e-6, "µm micron/s micrometer/s micrometre/s 微米"),
        "mm": (1e-3, "mm millimeter/s/n millimetre/s millimètre/s milímetro/s 毫米 밀리미터 мм"),
        "cm": (0.01, "cm centimeter/s centimetre/s zentimeter/n centimètre/s centímetro/s 厘米 센티미터 см"),
        "m": (1, "m meter/s/n metre/s mètre/s metro/s metri 米 미터 м метр/а/ов"),
        "km": (1e3, "km/s kmh kph kilometer/s/n kilometre/s kilomètre/s kilómetro/s 公里 千米 킬로미터 км"),
        "inch": (0.0254, "inch/es zoll pouce/s pulgada/s 英寸 인치"),
        "foot": (0.3048, "ft foot feet fuß pieds pies 英尺 피트"),
        "yard": (0.9144, "yd/s yard/s"),
        "mile": (1_609.344, "mi mph mile/s meile/n milla/s 英里 마일"),
    },
    "area": {
        "m²": (1, "m² m2 sqm sq_m square_meter/s square_metre/s quadratmeter/n mètres_carrés metros_cuadrados"
               " 平方米 제곱미터"),
        "km²": (1e6, "km² km2 sq_km square_km square_kilometer/s square_kilometre/s quadratkilometer/n"
                " kilomètres_carrés kilómetros_cuadrados 平方公里 平方千米"),
        "ft²": (0.092903, "ft² sq_ft sq._ft sqft square_foot square_feet square-foot 平方英尺"),
        "mile²": (2_589_988, "sq_mi square_mile/s quadratmeile/n 平方英里"),
        "acre": (4_046.856, "acre/s 英亩"),
        "hectare": (1e4, "hectare/s hektar hectárea/s 公顷 헥타르"),
    },
    "mass": {
        "ng": (1e-9, "ng nanogram/s"),
        "µg": (1e-6, "µg ug mcg microgram/s/me/mes mikrogramm microgramo/s 微克"),
        "mg": (1e-3, "mg milligram/s/m/me/mes miligramo/s 毫克 밀리그램 мг"),
        "g": (1, "g gram/s/m/me/mes gramo/s 克 그램"),
        "kg": (1e3, "kg/s kilo/s kilogram/s/m/me/mes kilogramo/s 公斤 千克 킬로그램 кг"),
        "ton": (1e6, "ton/s/ne/nes/nen metric_ton/s/ne/nes tonelada/s 吨 톤 тонн/а/ы"),
        "ounce": (28.3495, "oz ounce/s fl_oz fluid_ounce/s 盎司"),
        "lb": (453.592, "lb/s 磅"),
    },
    "volume": {
        "ml": (1e-3, "ml cc milliliter/s millilitre/s mililitro/s 毫升 밀리리터 мл"),
        "cl": (0.01, "cl"),
        "dl": (0.1, "dl deciliter/s decilitre/s"),
        "l": (1, "l liter/s/n litre/s litro/s 升 리터"),
        "m³": (1e3, "m³ m3 cubic_meter/s cubic_metre/s kubikmeter/n 立方米"),
        "tsp": (0.004929, "tsp teaspoon/s teelöffel"),
        "tbsp": (0.014787, "tbsp tbs tablespoon/s esslöffel"),
        "cup": (0.2366, "cup/s"),
        "pint": (0.4732, "pint/s"),
        "quart": (0.9464, "qt quart/s"),
        "gallon": (3.7854, "gal gallon/s 加仑"),
        "barrel": (158.987, "bbl barrel/s"),
    },
    "data": {
        "byte": (1, "byte/s octet/s 字节"),
        "kB": (1e3, "kb kib kilobyte/s"),
        "MB": (1e6, "mb mib megabyte/s"),
        "GB": (1e9, "gb gib gigabyte/s"),
        "TB": (1e12, "tb tib terabyte/s"),
        "PB": (1e15, "pb petabyte/s"),
    },
    "bandwidth": {
        "kbps": (1e3, "kbps kbit kilobit/s"),
        "Mbps": (1e6, "mbps mbit megabit/s"),
        "Gbps": (1e9, "gbps gbit gigabit/s"),
    },
    "power": {
        "W": (1, "w watt/s 瓦"),
        "kW": (1e3, "kw kilowatt/s 千瓦"),
        "MW": (1e6, "mw megawatt/s 兆瓦"),
        "GW": (1e9, "gw gigawatt/s"),
        "hp": (745.7, "hp bhp horsepower"),
    },
    "energy": {
        "kJ": (1, "kj kilojoule/s"),
        "kcal": (4.184, "kcal cal calorie/s kilocalorie/s kalorien caloría/s"),
        "Wh": (3.6, "wh watt-hour/s watt_hour/s"),
        "kWh": (3.6e3, "kwh kilowatt-hour/s kilowatt_hour/s kilowattstunde/n 千瓦时"),
        "MWh": (3.6e6, "mwh megawatt-hour/s megawatt_hour/s"),
        "GWh": (3.6e9, "gwh gigawatt-hour/s gigawatt_hour/s"),
        "TWh": (3.6e12, "twh terawatt-hour/s terawatt_hour/s"),
    },
    "frequency": {
        "Hz": (1, "hz hertz"),
        "kHz": (1e3, "khz kilohertz"),
        "MHz": (1e6, "mhz megahertz"),
        "GHz": (1e9, "ghz gigahertz"),
    },
    "voltage": {"mV": (1e-3, "mv millivolt/s"), "V": (1, "v volt/s"), "kV": (1e3, "kv kilovolt/s")},
    "current": {"mA": (1e-3, "milliamp/s"), "A": (1, "amp/s ampere/s")},
    "charge": {"mAh": (1e-3, "mah"), "Ah": (1, "ah")},
    "pressure": {
        "Pa": (1, "pascal/s"),
        "hPa": (100, "hpa mbar millibar/s"),
        "kPa": (1e3, "kpa"),
        "MPa": (1e6, "mpa"),
        "bar": (1e5, "bar"),
        "psi": (6_894.76, "psi"),
        "mmHg": (133.322, "mmhg mm_hg"),
    },
    "substance": {"µmol": (1e-6, "µmol umol"), "mmol": (1e-3, "mmol"), "mol": (1, "mol")},
    "potency": {"IU": (1, "iu international_unit/s 国际单位")},
    "equivalents": {"mEq": (1, "meq milliequivalent/s")},
    "loudness": {"dB": (1, "db dba decibel/s dezibel")},
    "concentration": {"ppm": (1, "ppm parts_per_million"), "ppb": (1e-3, "ppb parts_per_billion")},
    "temperature": {
        "°C": (1, "c °c °_c ℃ celsius degree_celsius degrees_celsius degrees_centigrade degrees_c"
               " grad_celsius degrés_celsius grados_celsius grados_centígrados 摄氏度"),
        "°F": (5 / 9, "f °f °_f ℉ fahrenheit degree_fahrenheit degrees_fahrenheit degrees_f"
               " grad_fahrenheit 华氏度"),
        "K": (1, "kelvin"),
    },
    "money": {"cent": (0.01, "cent/s ¢ centime/s céntimo/s centavo/s pence")},
}  # fmt: skip
_ZERO_POINTS = {"°C": 273.15, "°F": 459.67}

# Names that leave the unit open.
_EITHER = {
    "$": {"USD", "CAD", "AUD", "HKD", "SGD", "NZD", "peso"},
    "¥": {"JPY", "CNY"},
    "pound": {"GBP", "lb"},
    "°": {"°C", "°F"},
}
_OPEN_NAMES = {"pound": "pound/s pfund livres libra/s 파운드", "°": "° degree/s grad degré/s grado/s 度 도"}
PERIODS = Lexicon(
    {
        "year": "annual/ly yearly jährlich par_an anual/es",
        "month": "monthly monatlich mensual/es",
        "week": "weekly wöchentlich semanal/es",
        "day": "daily täglich diario/s diaria/s",
        "hour": "hourly stündlich",
    }
)
PER_HOUR = ("mph", "kph", "kmh")

_SIZES = {
    **dict.fromkeys(_CURRENCIES, ("money", 1.0)),
    **{unit: (name, size) for name, units in _MEASURES.items() for unit, (size, _) in units.items()},
}
CURRENCIES = Lexicon(_CURRENCIES)
UNITS = Lexicon(
    _CURRENCIES
    | _OPEN_NAMES
    # Only after a number: "they won 40" holds no currency.
    | {"KRW": _CURRENCIES["KRW"] + " won"}
    | {unit: names for units in _MEASURES.values() for unit, (_, names) in units.items()}
)


def is_currency(unit: str | None) -> bool:
    return unit in _CURRENCIES


def same_unit(one: str | None, other: str | None) -> bool:
    return one == other or other in _EITHER.get(one or "", ()) or one in _EITHER.get(other or "", ())


def dimension(unit: str | None) -> str | None:
    return _SIZES[unit][0] if unit in _SIZES else {"pound": "mass", "°": "temperature"}.get(unit or "")


def in_base_unit(value: float, unit: str) -> float:
    size = _SIZES.get("lb" if unit == "pound" else unit, ("", 1.0))[1]
    return (value + _ZERO_POINTS.get(unit, 0)) * size


def convert(value: float, unit: str, into: str) -> float | None:
    """None when no fixed rate links the two, as between currencies."""
    if dimension(unit) != dimension(into) or (is_currency(unit) and is_currency(into)) or "°" in (unit, into):
        return None
    zero = in_base_unit(0, into)
    return (in_base_unit(value, unit) - zero) / (in_base_unit(1, into) - zero)
