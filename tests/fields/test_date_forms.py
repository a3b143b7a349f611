"""Every month is read in every language and form."""

import datetime
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scanfold.content.fields.dates import dates_in
from tests.fields.papers import TODAY

# The usual form of a date, and the months' names as they stand in it
NAMES = {
    "en": ("{d} {m} {y}", "January February March April May "
           "June July August September October November December"),
    "de": ("{d}. {m} {y}", "Januar Februar März April Mai "
           "Juni Juli August September Oktober November Dezember"),
    "fr": ("{d} {m} {y}", "janvier février mars avril mai "
           "juin juillet août septembre octobre novembre décembre"),
    "es": ("{d} de {m} de {y}", "enero febrero marzo abril mayo "
           "junio julio agosto septiembre octubre noviembre diciembre"),
    "it": ("{d} {m} {y}", "gennaio febbraio marzo aprile maggio "
           "giugno luglio agosto settembre ottobre novembre dicembre"),
    "pt": ("{d} de {m} de {y}", "janeiro fevereiro março abril maio "
           "junho julho agosto setembro outubro novembro dezembro"),
    "ca": ("{d} de {m} de {y}", "gener febrer març abril maig "
           "juny juliol agost setembre octubre novembre desembre"),
    "nl": ("{d} {m} {y}", "januari februari maart april mei "
           "juni juli augustus september oktober november december"),
    "pl": ("{d} {m} {y} r.", "stycznia lutego marca kwietnia maja "
           "czerwca lipca sierpnia września października listopada grudnia"),
    "cs": ("{d}. {m} {y}", "ledna února března dubna května "
           "června července srpna září října listopadu prosince"),
    "sk": ("{d}. {m} {y}", "januára februára marca apríla mája "
           "júna júla augusta septembra októbra novembra decembra"),
    "sl": ("{d}. {m} {y}", "januar februar marec april maj "
           "junij julij avgust september oktober november december"),
    "hr": ("{d}. {m} {y}.", "siječnja veljače ožujka travnja svibnja "
           "lipnja srpnja kolovoza rujna listopada studenoga prosinca"),
    "hu": ("{y}. {m} {d}.", "január február március április május "
           "június július augusztus szeptember október november december"),
    "ro": ("{d} {m} {y}", "ianuarie februarie martie aprilie mai "
           "iunie iulie august septembrie octombrie noiembrie decembrie"),
    "sv": ("{d} {m} {y}", "januari februari mars april maj "
           "juni juli augusti september oktober november december"),
    "da": ("{d}. {m} {y}", "januar februar marts april maj "
           "juni juli august september oktober november december"),
    "nb": ("{d}. {m} {y}", "januar februar mars april mai "
           "juni juli august september oktober november desember"),
    "is": ("{d}. {m} {y}", "janúar febrúar mars apríl maí "
           "júní júlí ágúst september október nóvember desember"),
    "fi": ("{d}. {m}kuuta {y}", "tammi helmi maalis huhti touko "
           "kesä heinä elo syys loka marras joulu"),
    "et": ("{d}. {m} {y}", "jaanuar veebruar märts aprill mai "
           "juuni juuli august september oktoober november detsember"),
    "lv": ("{y}. gada {d}. {m}", "janvāris februāris marts aprīlis maijs "
           "jūnijs jūlijs augusts septembris oktobris novembris decembris"),
    "lt": ("{y} m. {m} {d} d.", "sausio vasario kovo balandžio gegužės "
           "birželio liepos rugpjūčio rugsėjo spalio lapkričio gruodžio"),
    "tr": ("{d} {m} {y}", "Ocak Şubat Mart Nisan Mayıs "
           "Haziran Temmuz Ağustos Eylül Ekim Kasım Aralık"),
    "ru": ("«{d}» {m} {y} г.", "января февраля марта апреля мая "
           "июня июля августа сентября октября ноября декабря"),
    "uk": ("{d} {m} {y} р.", "січня лютого березня квітня травня "
           "червня липня серпня вересня жовтня листопада грудня"),
    "bg": ("{d} {m} {y} г.", "януари февруари март април май "
           "юни юли август септември октомври ноември декември"),
    "sr": ("{d}. {m} {y}.", "јануар фебруар март април мај "
           "јун јул август септембар октобар новембар децембар"),
    "el": ("{d} {m} {y}", "Ιανουαρίου Φεβρουαρίου Μαρτίου Απριλίου Μαΐου "
           "Ιουνίου Ιουλίου Αυγούστου Σεπτεμβρίου Οκτωβρίου Νοεμβρίου Δεκεμβρίου"),
}  # fmt: skip
FORMS = (
    "%Y-%m-%d", "%Y/%m/%d", "%Y. %m. %d.", "%B %d, %Y", "%b. %d %Y", "%dth of %B, %Y", "%d-%b-%y",
    "%d%b%Y", "%d %b'%y", "%b%d'%y", "%Y-%b-%d", "%Y年%m月%d日", "%Y 년 %m 월 %d 일",
    "令和{reiwa}年%m月%d日", "R{reiwa}.%m.%d", "平成{heisei}年%m月%d日", "民國{minguo}年%m月%d日",
    "民國{minguo}/%m/%d",
)  # fmt: skip
YEARS, DAYS = st.integers(2019, 2025), st.integers(1, 28)


def readings(text, language="en"):
    return [list(date.readings.values()) for date in dates_in(text, TODAY, {language})]


@pytest.mark.parametrize("language", NAMES)
@settings(max_examples=5, deadline=None)
@given(year=YEARS, day=DAYS, case=st.sampled_from([str, str.lower, str.title]))
def test_every_month_is_read_by_its_name(language, year, day, case):
    form, names = NAMES[language]
    for month, name in enumerate(names.split(), 1):
        text = unicodedata.normalize("NFKC", case(form.format(d=day, m=name, y=year)))
        assert readings(text, language) == [[datetime.date(year, month, day)]], text


@settings(max_examples=10, deadline=None)
@given(year=YEARS, day=DAYS)
def test_every_month_is_read_in_every_form(year, day):
    eras = {"reiwa": year - 2018, "heisei": year - 1988, "minguo": year - 1911}
    for date in (datetime.date(year, month, day) for month in range(1, 13)):
        for form in FORMS:
            assert readings(date.strftime(form.format(**eras))) == [[date]], form
        for form in ("%d.%m.%Y", "%d/%m/%y", "%m/%d/%Y", "%d-%m-%Y", "%y-%m-%d"):
            assert date in readings(date.strftime(form))[0], form


def test_a_name_that_two_languages_give_to_different_months_needs_its_language():
    assert readings("14 listopada 2023") == []
