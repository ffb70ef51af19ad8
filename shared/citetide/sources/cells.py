"""Values as spreadsheets and data frames hold them: numbers, truth values, ids and lists."""

import ast
import json
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from citetide.errors import InvalidEventError

_MISSING = {"", "-", "na", "n/a", "#n/a", "nan", "nat", "null", "none", "<na>"}
_TRUTH = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "x", "retracted", "wahr", "vrai"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0", "falsch", "faux"), False
)
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:([.,' ])\d{3})(?:\1\d{3})*")
_ID_SEPARATOR = re.compile(r"(?<!\.co);|[|\n]", re.IGNORECASE)  # older DOIs end as in `3.0.CO;2-1`
_KNOWN_ID = r"(?:https?://|doi:|arxiv:|10\.\d{4,9}/|W\d+\b|\d{4}\.\d{4})"


def plain(value: Any) -> Any:
    """A data frame's value in Python's own types, with None for each of its ways to say "missing"."""
    if value is None or isinstance(value, str | bool):
        return value
    if type(value).__name__ in ("NAType", "NaTType"):
        return None
    if type(value).__name__ == "datetime64":  # whose `tolist` may give nanoseconds
        return None if str(value) == "NaT" else str(value)
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | set):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and value != value else value


def is_missing(value: Any) -> bool:
    if isinstance(value, str):
        return len(value) < 9 and value.strip().lower() in _MISSING
    return value is None or (isinstance(value, float) and value != value)


def whole_number(value: Any, name: str) -> int:
    """12, 12.0, 1.2E+01, and 1,200 with any mark between thousands."""
    text = unicodedata.normalize("NFKC", str(value)).strip()
    if text.isdecimal() and len(text) < 16:
        return int(text)
    reason = "year" if name == "year" else "field"
    if _THOUSANDS.fullmatch(text):
        if name != "year" and re.fullmatch(r"\d+[.,]000", text):
            problem = f"{name} is {text!r}, which may be {text[:-4]} or {text[:-4]}000; write one of those"
            raise InvalidEventError(reason, problem)
        return int(re.sub(r"\D", "", text))
    if re.fullmatch(r"-?\d{1,15}([.,]\d+)?(E[+-]?\d\d?)?", text, re.IGNORECASE):
        number = float(text.replace(",", "."))
        if number.is_integer():
            return int(number)
    raise InvalidEventError(reason, f"{name} is {text[:40]!r}; write a whole number")


def truth(value: Any, name: str) -> bool:
    if (known := _TRUTH.get(str(value).strip().lower())) is None:
        raise InvalidEventError("field", f"{name} is {str(value)[:40]!r}; write true or false")
    return known


def identifier(value: Any) -> Any:
    """An id that was taken for a number is restored, unless digits are lost."""
    if isinstance(value, str) and value[1:2] not in (".", ",") and not value.endswith(".0"):
        return value
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        return int(value)
    if isinstance(value, float) or (isinstance(value, str) and re.fullmatch(r"\d[.,]\d+E\+\d\d", value)):
        raise InvalidEventError("id", f"the id {value} was turned into a number, which loses digits; keep ids as text")
    return value[:-2] if isinstance(value, str) and re.fullmatch(r"\d+\.0", value) else value


def literal(value: Any) -> Any:
    """The list or mapping that a cell spells in JSON or, as pandas saves them, in Python. Else the value itself."""
    if not isinstance(value, str) or value[:1] + value[-1:] not in ("[]", "{}"):
        return value
    # Python would join the items of numpy's ['A' 'B'] into one.
    for parse, text in (json.loads, value), (ast.literal_eval, re.sub(r"(?<=')\s+(?=')", ",", value)):
        try:
            return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    return " ".join(value[1:-1].split()).replace(" ", ";") if re.fullmatch(r"\[[\d\s]+]", value) else value[1:-1]


def id_list(value: Any) -> list[Any]:
    value = literal(value)
    if isinstance(value, str):
        separator = _ID_SEPARATOR.pattern if _ID_SEPARATOR.search(value) else ","
        if re.match(_KNOWN_ID, value, re.IGNORECASE):  # a DOI may hold a comma, but no space
            separator = rf"{_ID_SEPARATOR.pattern}|,\s|[,\s](?<!: )(?={_KNOWN_ID})"
        value = [part.strip() for part in re.split(separator, value, flags=re.IGNORECASE)]
    items = value if isinstance(value, list | tuple | set) else [value]
    return [identifier(item) for item in items if not is_missing(item)]


def name_list(value: Any) -> Any:
    """Commas part names only where each part is a full name: "Lee, Ann" and "de Wit, Ann B." are one author each."""
    value = literal(value)
    if not isinstance(value, str):
        return [value] if isinstance(value, Mapping) else value
    if re.search(r"[;|\n]", value):
        return [name.strip() for name in re.split(r"[;|\n]", value)]
    names = []
    for run in re.split(r",? (?:and|&) ", value):
        parts = [part.strip() for part in run.split(",")]
        several = all(" " in part for part in parts) and (len(parts) > 2 or parts[0][-1:] == "." or run[-1:] != ".")
        names += parts if several else [run.strip()]
    return names
