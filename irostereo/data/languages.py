"""Language codes, from the tags and names that datasets give."""

import re

from irostereo.errors import DataError

# Only these count as a language when they are a folder's name: `in` and `my` do not.
_LANGUAGES = """
    af afr afrikaans, ar ara arabic, bg bul bulgarian, bn ben bengali, ca cat catalan,
    cs ces czech, cy cym welsh, da dan danish, de deu ger german deutsch, el ell greek,
    en eng english, es spa spanish español, et est estonian, eu eus basque, fa fas persian farsi,
    fi fin finnish, fr fra fre french français, ga gle irish, gl glg galician, gu guj gujarati,
    he heb hebrew, hi hin hindi, hr hrv croatian, hu hun hungarian, it ita italian italiano,
    ja jpn japanese, kn kan kannada, ko kor korean, lt lit lithuanian, lv lav latvian,
    mk mkd macedonian, mr mar marathi, ms msa malay, nl nld dut dutch nederlands, no nor norwegian,
    pa pan punjabi, pl pol polish, pt por portuguese português, ro ron romanian, ru rus russian,
    sk slk slovak, sl slv slovenian, sq sqi albanian, sr srp serbian, sv swe swedish,
    sw swa swahili, ta tam tamil, te tel telugu, th tha thai, tl tgl tagalog filipino,
    tr tur turkish, uk ukr ukrainian, ur urd urdu, vi vie vietnamese, zh zho chinese
"""
_CODES = {name: names[0] for names in map(str.split, _LANGUAGES.split(",")) for name in names}
_TAG = re.compile(r"([a-z]{2,3})([-_][a-z0-9]+)*")
# Twitter has three-letter codes for "cannot tell" and "no words".
UNDETERMINED = re.compile(r"und|zxx|art|q..|none|other|.*(unknown|undefined|undetermined).*", re.I)


def language_code(tag: str | None, origin: str) -> str | None:
    """`EN`, `en-GB`, `eng` and `English` are all `en`; a blank is no language."""
    if not isinstance(tag, str | None):
        raise DataError(f"{origin}: expected a language code such as 'en', not {tag!r}")
    if not tag or not (text := tag.strip().lower()):
        return None
    if match := _TAG.fullmatch(text):
        return _CODES.get(match[1], match[1])
    for word in re.findall(r"\w{4,}", text):
        if word in _CODES:
            return _CODES[word]
    raise DataError(f"{origin}: {tag[:40]!r} is not a language code such as 'en'")


def named_language(name: str) -> str | None:
    """The language that a folder or file is named after. `pan` and `mar` are not Indian ones."""
    return _CODES.get(name.lower()) if len(name) != 3 else None
