"""Rewrite the dates that a query gives in other languages, so that `times` reads them as it does English ones."""

import re

from vaultd.index.terms import fold

_YEARS = (
    "januar februar märz april mai juni juli august september oktober november dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "januari februari mars april maj juni juli augusti september oktober november december",
    "ianuarie februarie martie aprilie mai iunie iulie august septembrie octombrie noiembrie decembrie",
    "ocak şubat mart nisan mayıs haziran temmuz ağustos eylül ekim kasım aralık",
    # Polish and Russian have one form after a day, and another after "in".
    "stycznia lutego marca kwietnia maja czerwca lipca sierpnia września października listopada grudnia",
    "styczniu lutym marcu kwietniu maju czerwcu lipcu sierpniu wrześniu październiku listopadzie grudniu",
    "января февраля марта апреля мая июня июля августа сентября октября ноября декабря",
    "январе феврале марте апреле мае июне июле августе сентябре октябре ноябре декабре",
)
_MONTHS = {name: number for year in _YEARS for number, name in enumerate(fold(year).split(), 1)}
_YEAR = r"(?P<year>[12]\d{3})"
_FORMS = (
    rf"\b(?:(?P<day>\d\d?)(?:\.|er|o|st|nd|rd|th)?,? (?:de |of )?)?(?P<month>[^\W\d]+),? (?:del? )?{_YEAR}\b",
    rf"(?<![\d.])(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}\b",
    rf"(?<!\d){_YEAR}[年년] ?(?P<month>\d\d?)[月월](?: ?(?P<day>\d\d?)[日号일])?",
)


def with_iso_dates(query: str) -> str:
    """The query, folded, with `2023-05-07` for "7. Mai 2023" or "2023年5月7日", and `2023-05` for "mayo de 2023"."""
    query = fold(query)
    for form in _FORMS if re.search(_YEAR, query) else ():
        query = re.sub(form, _iso, query)
    return query


def _iso(found: re.Match[str]) -> str:
    month = int(found["month"]) if found["month"].isdecimal() else _MONTHS.get(found["month"])
    if month is None:
        return found[0]
    return f" {found['year']}-{month:02}" + (f"-{int(found['day']):02} " if found["day"] else " ")
