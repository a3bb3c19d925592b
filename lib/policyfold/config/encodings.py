"""The text encodings that every supported Spark can read."""

import codecs

UNDECODABLE = "\ufffd"
_SPARK_NAMES = {
    "utf-8": "UTF-8",
    "utf-8-sig": "UTF-8",
    "utf-16": "UTF-16",
    "utf-16-le": "UTF-16LE",
    "utf-16-be": "UTF-16BE",
}
_BYTES = [bytes([byte]) for byte in range(256)]


def checked_encoding(name: str) -> str:
    """Return Python's own name for an encoding. Raises ValueError if Spark cannot read it."""
    try:
        known = codecs.lookup(name).name
        if known in _SPARK_NAMES or _is_code_page(known):
            return known.removesuffix("-sig")
    except (LookupError, UnicodeError):
        pass
    raise ValueError("it should be utf-8, utf-16, or a one-byte code page such as windows-1252")


def spark_charset(encoding: str) -> str:
    """Return the charset to give Spark. Spark 4 refuses most code pages, so they are read as Latin-1."""
    return _SPARK_NAMES.get(encoding, "ISO-8859-1")


def corrections(encoding: str) -> tuple[str, str]:
    """Return the characters that `spark_charset` reads wrongly, and what each should be."""
    if encoding in _SPARK_NAMES:
        return "", ""
    read = {byte.decode("latin-1"): byte.decode(encoding, "replace") for byte in _BYTES}
    wrong = {found: meant for found, meant in read.items() if found != meant}
    return "".join(wrong), "".join(wrong.values())


def _is_code_page(encoding: str) -> bool:
    if any(byte.decode(encoding) != byte.decode("ascii") for byte in _BYTES[:128]):
        return False
    # A decoder of longer sequences holds a lead byte back, and gives nothing for it.
    decoder = codecs.getincrementaldecoder(encoding)
    return all(len(decoder("replace").decode(byte)) == 1 for byte in _BYTES)
