"""The one family of errors that policyfold raises on purpose."""

import re

_SSN_SHAPED = re.compile(r"(?<![0-9A-Za-z])\d{3}[-. ]?\d{2}[-. ]?(\d{4})(?!\d)")


def mask_ssns(text: str) -> str:
    """Hide all but the last four digits of anything shaped like an SSN."""
    return _SSN_SHAPED.sub(r"***-**-\1", text)


class PolicyfoldError(Exception):
    """A failure whose message tells the user what to do. The command line exits with `exit_status`."""

    exit_status = 1

    def __init__(self, message: str) -> None:
        # A record id or a header may itself be an SSN.
        super().__init__(mask_ssns(message))


class RefusedError(PolicyfoldError):
    """The input, the configuration or a guard refused the run, and nothing was changed."""

    exit_status = 2
