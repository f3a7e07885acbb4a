"""What a column's name, or its answers, say that it is.

Patterns match a name reduced to lower-case words. National surveys run words together (`TOTALDOL`, `HHSEX`), so
distinctive stems match inside a word, and short or common ones only as whole words.
"""

import re
import unicodedata
from collections.abc import Sequence

# In English, Portuguese, Spanish, German and French.
_MONTH = (
    "jan(uary|eiro|uar|v|vier)?|ene(ro)?|fe[bv](ruary|ereiro|rero|ruar|r|rier)?|mar(ch|co|zo|z|s)?|maerz|mrz"
    "|a[pbv]r(il)?|ma[yi]o?|ju(ne?|nho|nio?|in)|ju(ly?|lho|lio?|il|illet)|aug(ust)?|ago(sto)?|aout"
    "|se(p|pt|t)(ember|embro|iembre|embre)?|o(ct|kt|ut)(ober|ubro|ubre|obre)?|nov(ember|embro|iembre|embre)?"
    "|d(ec|ez|ic)(ember|embro|iembre|embre)?"
)
_MONTH_NUMBER = re.compile(r"\b(\d\d?|(19|20)\d\d(0[1-9]|1[0-2]))\b")
_WHOLE_YEAR = "annual|annually|yearly|year|yr|per|a|in|total|tot|household|home|monthly|month|daily|avg|average|mean"
_FUEL = "electricity|electric|electrical|elec|energy|energia|power|gas|oil|fuel|heating|cooling"
USE = r"consumption|consumed|consumo|consommation|\w*verbrauch|usage|used?|demand|load"

HOUSEHOLD_ID = re.compile(
    r"^id$|^(account|customer|meter|household|home|respondent|case|hh)( ?(id|no|nr|num|number|ref|code))?$"
)
ID = re.compile(
    rf"{HOUSEHOLD_ID.pattern}|(^| )(id|identifier|uuid|mpan|serial)( |$)|^\w+id$(?<!humid)(?<!paid)(?<!grid)"
)
IMPUTATION_FLAG = re.compile(r"^imputation (flag|indicator)|imput\w+ flag")
DATE = re.compile(r"(^| )(date|datum|fecha)( |$)")
TIME = re.compile(
    rf"{DATE.pattern}|time|(^| )(day|month|data|zeit|ts|tstp|dt|epoch|unix|start|end|from|to|period)( |$)"
)
WEIGHT = re.compile(r"^((survey|sampl\w+|final|analysis|household|design|hh|n) ?)*(weights?|wg?t|wght|peso|gewicht)$")
REPLICATE_WEIGHT = re.compile(r"(weight|wg?t|wgtp) ?\d+$")
PROFILE = re.compile(
    rf"(^| )(cluster\w*|cltr|clust|k ?means|tertile|tercile)( |$)"
    r"|^((load|energy) )?(profile|perfil|som)( |$)"
    rf"|(^| )(kwh|{USE}) (profile|class|level|group|band|category|tier|segment)( |$)"
    r"|^(class|label|target|segment)( \d+)?$"
)
INCOME = re.compile(
    r"^(?!.*\b(earners?|sources?|type|streams?|support)\b)"
    r".*(income|salary|earnings|einkommen|revenu|ingreso|\b(inc|renda|moneypy)\b)"
)
# Anything that tells of a household's means, short of being its income.
MEANS = re.compile(
    r"income|salar|earn|einkommen|revenu|ingreso|wage|benefit|pension|welfare|allowance|employ|credit"
    r"|saving(s| account)"
    r"|\b(inc|renda|moneypy|pay|rent|mortgage|snap)\b"
)
MONEY = re.compile(
    r"(^| )(bills?|billed|costs?|spend\w*|spent|expenditure|expenses?|fac?tura|facture|gasto)( |$)"
    r"|dollar|^(total)?dol[a-z]*( |$)|(bill|cost|kosten|rechnung)$"
)
OTHER_SPENDING = re.compile(
    r"(^| )(rent|mortgage|food|housing|water|phone|internet|transport|price|unit|rate)( |$)|^(house|home) cost"
)
ENERGY_AMOUNT = re.compile(
    r"kwh|btu|cufeet|emission|footprint|^gallon|(oil|propane|fuel) (gallons|litres|liters)"
    r"|(^| )(mwh|wh|mj|gj|therms?|ccf|co 2)( |$)"
)
# Too vague to go by alone, but enough for a column whose values also follow consumption.
MAYBE_DERIVED = re.compile(
    rf"{MONEY.pattern}|consum|usage|verbrauch|payment|(^| )(paid|charges?|debit|conta|valor|importe|amount|eac)( |$)"
)
KWH = re.compile(r"(^| )kwh( |$)")
KWH_RATE = re.compile(r"(^| )(price|rate|tariff|battery|capacity)( |$)|per kwh")
NOT_THE_USE = re.compile(r"solar|generat|export|(^| )pv( |$)|per (capita|person|head|m 2|sq\w*)")
WHOLE_KWH = re.compile(rf"^(({_WHOLE_YEAR}|{USE}) ?)*kwh( ?({_WHOLE_YEAR}|{USE}))*$")
CONSUMPTION = re.compile(
    rf"^(({_WHOLE_YEAR}|{_FUEL}|\d+) )*({USE}|electricity|elec|strom|energy)( ({_WHOLE_YEAR}|{_FUEL}|anual|\d+))*$"
)
LOGGED_USE = re.compile(rf"(^| )({USE}|appliances?|electricity|elec|strom|energy|energia|power|meter|register)( |$)")
TOTAL = re.compile(r"(^| )(total|whole|house|mains?|overall|global active|aggregate)( |$)")
SUB_METER = re.compile(
    r"(^| )(lights|lighting|plugs?|sockets?|hvac|sub ?meter\w*|fridge|dishwasher|oven|reactive|intensity|amps?)( |$)"
)
SENSORS = {
    "temperature": re.compile(r"^(?!.*dew)(t( \d+| in| out)?$|.*(temp|(^| )(celsius|deg ?c)( |$)))"),
    "humidity": re.compile(r"humid|feucht|umidade|humedad|(^| )(rh|hum)( |$)"),
    "wind": re.compile(r"^(?!.*(dir|bearing)).*(wind(?!ow)|vento|viento)"),
    "visibility": re.compile(r"visib|sichtweite"),
    "pressure": re.compile(r"(^| )(press\w*|presion|baro\w*)( |$)|luftdruck"),
}
NOMINAL = re.compile(
    r"(^| )(typ|reg|id|code|zip|postcode|state|fips|zone|status|method|tenure|colou?r)( |$)"
    r"|type|region|division|fuel|district"
)
COUNT = re.compile(
    r"(^| )(n|no|nr|count|age|people|persons|occupants|children|adults|size|area|hours|years?)( |$)|^num|rooms?( |$)"
    r"|members|mem$|baths?( |$)|how many"
)
HOUSEHOLD_SIZE = re.compile(
    r"^(?!.*\b(under|over|\d\d|child\w*|adults?|work\w*|per|old\w*)\b).*(people|persons|occupants|residents"
    r"|members|household size|hh ?size|family size|nhsldmem|\bnpe\b|moradores)"
)
_AGE = re.compile(r"\b((hh|head|resp\w*)?age|idade|edad|alter)\b")
# An age is a person's if the name says whose it is, or says nothing else.
_OF_A_PERSON = re.compile(
    r"\b(householder|respondent|head|hoh|hrp|person|member|occupant|resident|adult|partner|spouse|customer"
    r"|oldest|your age)\b"
    r"|^((hh|head|resp)?age|idade|edad|alter)( (group|band|range|bracket|category|in|years|yrs|\d))*$"
)
SENSITIVE = {
    "race or ethnicity": re.compile(
        r"ethnic|hispanic|latin[oax]|(?<!can)descent|indigenous|religio|(^| )(hh)?(race|racial|ra[cz]a|etnia"
        r"|eth|caste)( |$)"
    ),
    "sex": re.compile(r"gender|geschlecht|(^| )((hh|resp|head)?sex[oe]?|genero|female|male)( |$)"),
    "health": re.compile(
        r"health|medical|disab|illness|disease|asthma|oxygen|dialysis|pregnan|diabet|dementia|arthritis|wheelchair"
        r"|respirator|ventilator|nebuli[sz]er|life support|(long term|chronic) (condition|pain)|deficiencia"
        r"|discapacidad|behinderung|krank"
        r"|(^| )(sick|ill|cpap|copd|saude|salud|coldma|hotma)( |$)"
    ),
    "hardship": re.compile(
        r"hardship|arrears|disconnect(ed|ion)|afford|insecur|poverty|pobreza|assistance|liheap|forgo|struggl|vulnerab"
        r"|(^| )(debts?|shut ?offs?|fuel poor|food ?bank|went without|(skip\w*|cut back on) (meals?|food))( |$)"
        r"|(^| )(unable|cannot|can t|could not|couldn t|difficult\w*|trouble|worr\w+|behind|late|missed) "
        r"(\w+ ){0,3}(pay\w*|bills?|warm|heat\w*|cool)( |$)|unsafe temp"
        r"|keep\w* (\w+ ){0,4}warm|(able|ability) to (pay|heat)|adequately (warm|heat)"
        # The energy-insecurity block of the US Residential Energy Consumption Survey.
        r"|^(scale[beg]$|payhelp|whypowerout|energyasst|no(heat|ac)(broke|el|ng|bulk|days|help))"
    ),
}
_SENSITIVE_ANSWERS = {
    "sex": re.compile(
        r"(fe)?male|(wo)?man|non binary|masculino|fem[ei]nino|hombre|mujer|[hf][oe]mme|mannlich|weiblich"
    ),
    "race or ethnicity": re.compile(
        r"(white|black|asian|hispanic|latino|african|caucasian|native|branca|preta|parda|indigena)\b.*"
    ),
}
# In order of precedence: "monthly bill last year" is monthly.
_PERIODS = {
    "annual|annually|yearly|anual|(12|twelve) months?": 1,
    "quarterly": 4,
    "monthly|mensal|mensual|mensuel(le)?|monatlich\\w*|pcm": 12,
    "weekly": 365 / 7,
    "daily|per day": 365,
    "year|yr": 1,
    "quarter": 4,
    "month": 12,
    "week": 365 / 7,
}
# Roofs are black and white too.
_ONLY_PEOPLE = re.compile(r"(?!(white|black|branca|preta)\b)")


def words(name: str) -> str:
    """Return a name as lower-case words without accents: "AnnualKWh_2020" gives "annual kwh 2020"."""
    plain = "".join(char for char in unicodedata.normalize("NFKD", name) if not unicodedata.combining(char))
    plain = re.sub(r"(?i)kwh|(?<![a-z])k[ _]wh|kilowatt[ _-]?hours?", " kwh ", plain)
    return " ".join(re.findall(r"\d+|[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain))).casefold()


def meaning(name: str, label: str) -> str:
    """Return the name or, where that is only a question's number, such as Q17, its label."""
    return label if label and re.fullmatch(r"[a-z]{1,3}( \d+( [a-z])?)+", words(name)) else name


def sensitive_topic(name: str, answers: Sequence[str]) -> str | None:
    for topic, pattern in SENSITIVE.items():
        if pattern.search(words(name)):
            return topic
    plain = [words(answer) for answer in answers]
    if len(plain) <= 3 and {"m", "f"} <= set(plain):
        return "sex"
    for topic, pattern in _SENSITIVE_ANSWERS.items():
        matches = [answer for answer in plain if pattern.fullmatch(answer)]
        if len(matches) >= 2 and any(_ONLY_PEOPLE.match(answer) for answer in matches):
            return topic
    return None


def names_age_of_person(name: str) -> bool:
    """Whether `name`, in lower-case words, is a person's age and not that of a building or an appliance."""
    return bool(_AGE.search(name) and _OF_A_PERSON.search(name))


def month_series(name: str) -> str | None:
    """Return what a monthly column's name shares with the other months' names, or None if it names no month."""
    stem, named = re.subn(rf"\b({_MONTH})\b", "", words(name))
    if not named and not _MONTH_NUMBER.search(stem):
        return None
    stem = " ".join(re.sub(r"\d+", "", stem).split())
    # Bare numbers, such as "1" to "12", could be anything; with a year they are months.
    return stem if stem or named or re.search(r"\d{4}", name) else None


def times_a_year(name: str) -> float:
    """Return 12 for an amount whose name says that it is monthly, and so on, or else 1."""
    return next((times for period, times in _PERIODS.items() if re.search(rf"\b({period})\b", words(name))), 1)
