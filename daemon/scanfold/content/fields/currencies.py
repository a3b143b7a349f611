"""The currencies that a text names, as ISO 4217 codes."""

import re

CODES = (
    "EUR USD GBP CHF JPY CNY KRW TWD HKD SGD MYR INR AUD NZD CAD SEK NOK DKK ISK PLN CZK HUF RON "
    "BGN HRK RSD RUB UAH TRY BRL MXN ZAR THB PHP IDR VND ILS AED SAR"
)
# A bare $, ¥, 元 or kr is the money of several countries, and so names none.
SIGNS = {
    "€": "EUR", "Euro": "EUR", "EURO": "EUR", "£": "GBP", "US$": "USD", "HK$": "HKD", "NT$": "TWD",
    "R$": "BRL", "円": "JPY", "RMB": "CNY", "人民币": "CNY", "新台幣": "TWD", "新臺幣": "TWD",
    "₩": "KRW", "원": "KRW", "RM": "MYR", "₹": "INR", "Rs": "INR", "zł": "PLN", "Kč": "CZK",
    "Ft": "HUF", "₽": "RUB", "руб": "RUB", "грн": "UAH", "₺": "TRY", "₪": "ILS", "฿": "THB",
} | {code: code for code in CODES.split()}  # fmt: skip
NAMED = re.compile(
    r"(?<![A-Za-z가-힣])(?:" + "|".join(map(re.escape, SIGNS)) + r")(?![A-Za-z가-힣])"
)
ANY_SIGN = re.compile(rf"[$¥元]|\bkr\b|{NAMED.pattern}")


def currencies_in(text: str) -> set[str]:
    """Return the currencies that a text names beyond doubt."""
    return {SIGNS[sign] for sign in NAMED.findall(text)}
