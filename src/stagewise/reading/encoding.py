"""Which encoding a text file is in."""

from collections.abc import Iterable

import chardet

from stagewise.core.errors import StagewiseError

UTF8 = "utf-8-sig"  # with or without its mark
WIDE = ("utf-16", "utf-16-le", "utf-16-be", "utf-32")
# What spreadsheets save in. Fewer choices make a guess from a few accents much safer.
LEGACY = ("cp1252", "cp1250", "cp1251", "gb18030", "cp932", "cp949", "big5hkscs")
WESTERN_ODDS = 1.5  # a lone £ or ñ fits Windows-1250 as well as it fits the far commoner Windows-1252
MOST_LINES = 2_000
REMEDY = "Save it as UTF-8, or name its encoding with read.encoding in params.yaml (--encoding for init)."


def unicode_form(start: bytes, file: str) -> str:
    """Return UTF-16 or UTF-32 if a file's first bytes show it, and otherwise UTF-8."""
    found = chardet.detect(start.rstrip(b"\0"), include_encodings=(*WIDE, "utf-8", *LEGACY), compat_names=False)
    if found["encoding"] is None:
        raise StagewiseError(f"{file} is not text. Stagewise reads CSV, TSV, .parquet and .xlsx files.")
    return found["encoding"] if found["encoding"] in WIDE else UTF8


def legacy_encoding(lines: Iterable[bytes], file: str, usual: str | None) -> str:
    """Return the encoding of a file that is not valid UTF-8. `usual` is that of the training file."""
    valid, invalid = 0, dict[int, bytes]()
    for number, line in enumerate(lines, 1):
        if line.decode(errors="replace").encode() != line:
            invalid[number] = line
        elif not line.isascii():
            valid += 1
        if len(invalid) == MOST_LINES:
            break
    # Text in another encoding is seldom valid UTF-8 by chance.
    if valid > 3 * len(invalid):
        raise StagewiseError(
            f"{file} is UTF-8, but line {min(invalid)} is damaged or in another encoding. Correct or remove that line."
        )
    if usual and not usual.startswith("utf"):
        return usual
    guesses = chardet.detect_all(
        b"".join(invalid.values()), ignore_threshold=True, include_encodings=LEGACY, compat_names=False
    )
    best = max(guesses, key=lambda guess: guess["confidence"] * (WESTERN_ODDS if guess["encoding"] == "cp1252" else 1))
    return best["encoding"] or "cp1252"
