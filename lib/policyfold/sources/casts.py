"""SQL that casts a column of any type to text, losing nothing. It is only given column names of our own."""

from pyspark.sql import types as T

_PLAIN_NUMBER = "0." + "#" * 38
# From here on a float cannot hold every whole number.
_EXACT_UP_TO: dict[type, int] = {T.FloatType: 2**24, T.DoubleType: 2**53}


def has_text(kind: T.DataType) -> bool:
    return not isinstance(kind, T.ArrayType | T.MapType | T.BinaryType)


def is_timestamp(kind: T.DataType) -> bool:
    return isinstance(kind, T.TimestampType | T.TimestampNTZType)


def as_text(name: str, kind: T.DataType) -> str:
    """Cast to text, with no `.0` or exponent in a number. NaN, which is pandas' blank, becomes null."""
    if isinstance(kind, T.DecimalType):
        return f"format_number({name}, '{_PLAIN_NUMBER}')"
    if isinstance(kind, T.FractionalType):
        # Widening a 32-bit float directly would add digits to its fraction.
        narrow = isinstance(kind, T.FloatType)
        number = f"if({name} % 1 = 0, double({name}), double(string({name})))" if narrow else name
        return f"if(isnan({name}), NULL, format_number({number}, '{_PLAIN_NUMBER}'))"
    return f"string({name})"


def as_value(name: str, kind: T.DataType) -> str:
    """Do as `as_text`, but keep only the day of a timestamp."""
    return f"string(date({name}))" if is_timestamp(kind) else as_text(name, kind)


def has_lost_digits(name: str, kind: T.DataType) -> str:
    """Test whether a float is too large to hold a whole number exactly."""
    limit = _EXACT_UP_TO.get(type(kind))
    return f"NOT isnan({name}) AND abs({name}) >= {limit}" if limit else "false"
