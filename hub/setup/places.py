"""From the name of a place to its time zone, and from that to the usual emergency number."""

import re
import unicodedata
from functools import cache
from importlib.resources import files
from zoneinfo import available_timezones

from hub.home.problems import Mistake

# Names that the time zone database lacks, by the country's code.
_COUNTRIES = {
    "GB": "uk, gb, united kingdom, great britain, britain, england, scotland, wales, "
    "northern ireland, イギリス, 英国",
    "US": "us, usa, america, united states of america, アメリカ, 米国",
    "JP": "日本, にほん, 東京, 大阪, osaka",
    "NL": "holland, the netherlands",
    "KR": "south korea, korea",
    "NZ": "nz",
}
_NUMBERS = {
    "999": "GB",
    "911": "US CA",
    "119": "JP KR",
    "000": "AU",
    "111": "NZ",
    "112": "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IS IT LT LU LV MT NL PL PT RO SE SI SK",
}


def read_place(typed: str) -> list[str]:
    """The time zones that a country, a city or a zone's own name may mean. Raises Mistake.

    "GMT" and "EST" are refused: they have no summer time, so each dose would be an hour out.
    """
    wanted = _plain(typed)
    whole_names = (zone for zone in available_timezones() if "/" in zone or zone == "UTC")
    if named := [zone for zone in whole_names if _plain(zone) == wanted]:
        return named
    codes = {code for code, name in _table("iso3166.tab") if _plain(name) == wanted}
    codes |= {code for code in _COUNTRIES if wanted in map(_plain, _COUNTRIES[code].split(","))}
    zones = [
        zone
        for code, _, zone, *_ in _table("zone.tab")
        if code in codes or _plain(zone.rpartition("/")[2]) == wanted
    ]
    if not zones:
        raise Mistake("this is no place with a time zone.")
    return zones


def country_of(zone: str) -> str | None:
    """The code of the country that a time zone is in. UTC is in none."""
    return next((code for code, _, name, *_ in _table("zone.tab") if name == zone), None)


def emergency_number_in(zone: str) -> str | None:
    """The number for an ambulance in the country of a time zone, if we know it."""
    country = country_of(zone)
    return next((number for number in _NUMBERS if country in _NUMBERS[number].split()), None)


def _plain(name: str) -> str:
    return re.sub(r"[\s_.]+", "", unicodedata.normalize("NFKC", name).casefold())


@cache
def _table(file: str) -> list[list[str]]:
    """The rows of one of the time zone database's tables."""
    text = files("tzdata.zoneinfo").joinpath(file).read_text(encoding="utf-8")
    return [line.split("\t") for line in text.splitlines() if not line.startswith("#")]
