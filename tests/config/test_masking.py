import pytest

from policyfold.config.masking import mask_value


@pytest.mark.parametrize(
    ("value", "kind", "shown"),
    [
        ("28 4617 305", "ssn", "***-**-7305"),
        ("n/a", "ssn", "n/a"),
        ("SSN284617305", "street", "SSN***-**-7305"),
        ("284/61/7305", "birth_date", "***-**-7305"),
        ("78051121", "identifier", "***-**-1121"),
        ("45402-1234", "postcode", "45402"),
        ("19680314", "birth_date", "19680314"),
        ("937-555-0142", "phone", "937-555-0142"),
    ],
)
def test_values_are_masked_by_their_shape_and_their_column(value, kind, shown):
    assert mask_value(value, kind) == shown
