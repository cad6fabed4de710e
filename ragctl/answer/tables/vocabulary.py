"""The English of questions about tables: words that mean the same, that rank, and that set no condition."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from ragctl.contract.tables import Holds
from ragctl.text.words import STOP_WORDS, stems

# Spellings of one word, the usual one first.
_SPELLINGS = """
    quantity qty | department dept | amount amt | maximum max | minimum min | average avg | number num nr nbr
    | population pop | point pts | position pos | temperature temp | description desc | category cat
    | reference ref | registration reg | year yr yrs yearly annual | hour hr hrs hourly
    | manager mgr | percent pct percentage
    | win won w | loss lost lose l | sale sold sell | buy bought | pay paid | spend spent | build built
    | write wrote written | lead led | person people | child children | centre center | colour color
    | licence license | metre meter m | foot feet ft | litre liter | kg kilo kilogram
    | km kilometre kilometer | woman women
    | man men | usd dollar | eur euro | gbp pound | bus buses | minibus minibuses | status statuses
    | drive drove driven | organisation organization org | birth born dob
    | truck lorry lorries hgv | phone mobile smartphone cellphone telephone tel | laptop notebook | hotel lodging
    | january jan | february feb | march mar | april apr | june jun | july jul | august aug | october oct
    | september sep sept | november nov | december dec | hold held | teach taught | send sent | actual actually
    | complete completed done finished | cancel cancelled canceled | month monthly | quarter quarterly
    | invoice bill | leave holiday vacation | week weekly | day daily | student pupil | film movie
    | medicine medication drug | doctor physician | trip journey
"""
# What a column may be called, and the words that ask for it. The most typical name comes first.
_OF_NUMBERS = {
    "spending": "amount total value cost price spend worth fee charge pay expenditure expense actual",
    "income": "amount total value revenue sale turnover income takings purse prize money worth",
    "price": "price cost rate fee charge rrp msrp tariff",
    "salary": "salary pay wage earn earner earning compensation payroll remuneration",
    "stock": "quantity unit stock hand inventory piece pcs count",
    "weight": "weight weigh mass",
    "length": "length duration distance runtime term tenure",
    "time": "duration time hour minute day week",
    "height": "height elevation altitude",
    "size": "size area capacity volume population seat bed",
    "capacity": "capacity seat payload load hold carry fit accommodate",
    "distance": "distance mileage odometer mile km",
    "speed": "speed velocity rpm",
    "noise": "noise sound db",
    "power": "power output wattage",
    "age": "age aged",
    "dimensions": "dimension",
    "width": "width",
    "depth": "depth",
    "temperature": "temperature",
    "crowd": "attendance attend crowd spectator attendee visitor passenger",
    "score": "score point mark rating result grade",
    "rank": "rank position place placing standing finish seed pick",
}
_OF_TEXTS = {
    "place": "site location office depot branch city town venue place building warehouse facility campus store",
    "country": "country nation nationality",
    "team": "department team division dept function club",
    "role": "role job title position occupation",
    "class": "type category kind class sort genre",
    "maker": "make manufacturer brand maker vendor builder",
    "supplier": "supplier vendor provider seller contractor supply",
    "customer": "customer client account buyer",
    "product": "product item article part goods sku model description",
    "person": "name person employee staff worker member colleague",
    "owner": "owner assign assignee holder user responsible allocate custodian handle",
    "manager": "manager supervisor boss lead report head",
    "status": "status state condition stage",
}
_OF_DATES = {
    "start": "start join hire begin commence recruit",
    "opening": "open create raise submit report",
    "purchase": "purchase buy acquire acquisition procure",
    "end": "end expire expiry expiration due deadline renew renewal until warranty next",
    "date": "date day year time",
}
# Nouns for all of a table's rows, each with words that show a table to be of such things.
_MACHINES = "laptop phone monitor tablet printer server desktop scanner router camera pump drill asset serial"
_COLLECTIVES = {
    "device hardware machine equipment kit gear asset tech gadget instrument appliance apparatus tool": _MACHINES,
    "vehicle fleet asset": "van truck car bus minibus mileage mot",
    "product goods stock inventory article part merchandise supply sku": "sku price stock quantity supplier",
    "transaction payment purchase expense spending sale deal": "amount invoice receipt claim debit",
    "issue problem case request incident call job task": "ticket priority severity assignee",
    "software application app subscription tool": "licence software subscription",
    "property premises building": "rent tenant lease",
    "course session class": "training trainer workshop",
}
# What may have happened to a thing. Of a table that records no events, that is a condition it cannot place.
_EVENTS = (
    "sell buy order use receive issue raise log book submit file release spend pay earn make take supply"
)
# They link the things that a question names, and do not narrow them.
_NEUTRAL = """
    there all any some each every both one ones just only still currently current now presently today exactly
    altogether ever please tell show give find list name display get got see know want need like us whats
    table sheet spreadsheet chart file register log data dataset document listed recorded shown given named
    called included include includes contain contains appear appears exist exists present covered according
    have having own owned hold held keep kept use used using make made take took taken place placed put go went
    gone come came do done run ran work worked working based located situated stationed sit sits stored housed
    belong belongs employed employ assigned allocated marked classed classified considered set offer offered
    provide provided supply supplied carry receive received raise raised logged booked entered submitted filed
    issued occur occurred happen happened play played compete competed participate participated feature
    featured released published produced built created achieve achieved earn earned score scored finish
    finished reach reached spend spent pay paid buy bought sell sold order ordered charge charged cost apply
    applies serve served company business firm organisation here across among amongst within during out up
    per via than other others combined overall whole entire far time times value figure amount level worth
    yet already left remaining remain bring brought ours anyone someone somebody everyone everybody thing
    approximately roughly about come need needed require required fall falls want wanted live lives
    sheets tab lists much able info details anything
"""
_ROW_NOUNS = "row record entry line item thing one time instance occasion result listing"
_PEOPLE = "person employee staff worker member colleague individual headcount hire name player"
_CUES = """
    many much number count total sum average mean median most least fewest more less fewer first last next
    previous top bottom maximum minimum max min different distinct unique difference same not no non without
    except excluding before after over under above below between since until
"""
_ENDINGS = "or er r ner ant e t n an ian es ion al ment"


class Degree(NamedTuple):
    """What an adjective says of a column: "cheap" is low in price."""

    concepts: tuple[str, ...]  # the likeliest first, and none if it fits any column. A minus turns it round.
    high: bool


_ADJECTIVES = """
    + : high higher highest, great greater greatest, more most, top, maximum max, peak, best better, busy busier busiest
    - : low lower lowest, less least, fewer fewest, bottom, minimum min, worst worse
    + size money stock : big bigger biggest, large larger largest
    - size money stock : small smaller smallest
    + price money : expensive, costly costlier costliest, dear dearer dearest, pricey pricier priciest, valuable
    - price money : cheap cheaper cheapest, affordable
    + weight : heavy heavier heaviest
    - weight : light lighter lightest
    + height : tall taller tallest
    + length time -date : long longer longest
    - length time height : short shorter shortest
    + distance length : farther farthest, further furthest
    + width : wide wider widest
    - width : narrow narrower narrowest
    + depth : deep deeper deepest
    + speed -time : fast faster fastest, quick quicker quickest
    - speed -time : slow slower slowest
    + noise : loud louder loudest, noisy noisier noisiest
    - noise : quiet quieter quietest
    + power : powerful, strong stronger strongest
    + temperature : hot hotter hottest, warm warmer warmest
    - temperature : cold colder coldest, cool cooler coolest
    + size : populous, populated
    + age -date : old older oldest, senior
    - age -date : young younger youngest, new newer newest
    + date : recent recently, later latest
    - date : early earlier earliest, sooner soonest
"""
_CARDINALS = "zero one two three four five six seven eight nine ten eleven twelve"
_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth"
NUMBER_WORDS = {word: n for n, word in enumerate(_CARDINALS.split())}
ORDINALS = {word: n for n, word in enumerate(_ORDINALS.split(), 1)}
WORD = re.compile(r"\d+(?:[.,]\d+)*|[^\W\d_]+")


def folded(text: str) -> str:
    """In lower case and without accents."""
    if text.isascii():
        return text.lower()
    return re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower()))


def respelled(word: str) -> str:
    """ "Avarage" as "average". The index cannot correct these, since no document need have them."""
    return _BY_CONSONANTS.get(_consonants(word), word) if len(word) > 6 else word


def _consonants(word: str) -> str:
    return re.sub(r"(.)\1+", r"\1", word[0] + re.sub("[aeiou]", "", word[1:]))


_BY_CONSONANTS = {
    _consonants(word): word
    for word in ["average", "altogether", "cheapest", "highest", "expensive", "maximum", "percentage"]
}


def _stem(word: str) -> str:
    return min(stems(word), default=word) if word.isalpha() else word.replace(",", "")


_USUAL = {_stem(word): _stem(group.split()[0]) for group in _SPELLINGS.split("|") for word in group.split()}


@lru_cache(maxsize=1 << 14)
def lemma(word: str) -> str:
    """What the forms and spellings of a folded word have in common."""
    stem = _stem(word)
    return _USUAL.get(stem, stem)


def lemmas(text: str) -> list[str]:
    """Words that are run together, as in UnitPrice, come apart."""
    spaced = re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])", " ", text.replace("&", " and "))
    return [lemma(word) for word in WORD.findall(folded(spaced)) if word != "s" or len(text) == 1]


def _degrees() -> dict[str, Degree]:
    degrees: dict[str, Degree] = {}
    for line in _ADJECTIVES.strip().splitlines():
        about, words = line.split(":")
        sign, *concepts = about.split()
        degrees |= dict.fromkeys(words.replace(",", "").split(), Degree(tuple(concepts), sign == "+"))
    return degrees


DEGREES = _degrees()
SUPERLATIVES = "|".join(
    [*(word for word in DEGREES if word.endswith("st")), "top|bottom|maximum|minimum|max|min|peak"]
)
COMPARATIVES = "|".join([*(word for word in DEGREES if word.endswith("er")), "more|less|worse"])
_CONCEPTS_OF = {
    holds: {name: lemmas(words) for name, words in concepts.items()}
    for holds, concepts in ((Holds.NUMBER, _OF_NUMBERS), (Holds.TEXT, _OF_TEXTS), (Holds.DATE, _OF_DATES))
}
CONCEPTS = {name: words for concepts in _CONCEPTS_OF.values() for name, words in concepts.items()}
COLLECTIVES = [(frozenset(lemmas(nouns)), frozenset(lemmas(signs))) for nouns, signs in _COLLECTIVES.items()]
_UNITS = frozenset(lemmas("minute hour day week mile km"))
EVENTS = frozenset(lemmas(_EVENTS))
ROW_NOUNS = frozenset(lemmas(_ROW_NOUNS))
PEOPLE = frozenset(lemmas(_PEOPLE))
NEUTRAL = frozenset(lemmas(_NEUTRAL)) | ROW_NOUNS
CUES = frozenset([*_CUES.split(), *SUPERLATIVES.split("|"), *COMPARATIVES.split("|")])
GRAMMAR = STOP_WORDS | CUES


def are_synonyms(one: str, other: str, holds: Holds) -> bool:
    """As names for a column that holds this."""
    if {one, other} <= _UNITS:  # nothing is converted
        return False
    return any(one in words and other in words for words in _CONCEPTS_OF.get(holds, CONCEPTS).values())


def measured_by(word: str) -> set[str]:
    """The concepts of the columns of figures that a word may ask for: weight, for "heavy" and for "mass"."""
    if word in DEGREES:
        return {concept.lstrip("-") for concept in DEGREES[word].concepts} & _OF_NUMBERS.keys()
    return {name for name in _OF_NUMBERS if lemma(word) == CONCEPTS[name][0] and lemma(word) not in NEUTRAL}


def usual_names(question: str) -> list[str]:
    """What the columns that it is about are likely to be called, if not by its own words."""
    asked = set(lemmas(question))
    concepts = (_OF_NUMBERS | _OF_TEXTS).items()
    names = (
        words.split()[:4] for name, words in concepts if asked & {*CONCEPTS[name]} and "amount" not in words
    )
    return [name for some in names for name in some if lemma(name) not in asked]


def are_akin(one: str, other: str) -> bool:
    """As "direct" and "director" are, or "russia" and "russian"."""
    short, long = sorted((one, other), key=len)
    ending = long.removeprefix(short) if len(short) > 3 or long == f"{short}ner" else long
    return one == other or ending in _ENDINGS.split()
