"""Find the clients in a very large policy store."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from policyfold.config.errors import PolicyfoldError, RefusedError
    from policyfold.grouping import group
    from policyfold.pipeline import run
    from policyfold.steward.demo import demo
    from policyfold.steward.init import init
    from policyfold.steward.override import override
    from policyfold.synthetic.store import generate

__all__ = ["PolicyfoldError", "RefusedError", "demo", "generate", "group", "init", "override", "run"]

# Imported on first use, so that `--help` is quick and executors load only the algorithm.
_WITHOUT_SPARK = {
    "PolicyfoldError": "config.errors",
    "RefusedError": "config.errors",
    "generate": "synthetic.store",
}
_WITH_SPARK = {
    "demo": "steward.demo",
    "group": "grouping",
    "init": "steward.init",
    "override": "steward.override",
    "run": "pipeline",
}


def __getattr__(name: str) -> Any:
    if name in _WITH_SPARK:
        import_module("policyfold.lake.session").require_spark()
    elif name not in _WITHOUT_SPARK:
        raise AttributeError(f"module 'policyfold' has no attribute {name!r}")
    return getattr(import_module(f"policyfold.{(_WITH_SPARK | _WITHOUT_SPARK)[name]}"), name)


def __dir__() -> list[str]:
    return __all__
