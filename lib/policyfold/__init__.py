"""Find the clients in a very large policy store."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from policyfold.config.errors import PolicyfoldError, RefusedError
    from policyfold.grouping import group
    from policyfold.pipeline import run
    from policyfold.steward.demo import demo
    from policyfold.steward.evaluate import evaluate
    from policyfold.steward.explain import explain
    from policyfold.steward.init import init
    from policyfold.steward.match import match
    from policyfold.steward.override import override
    from policyfold.steward.report import report
    from policyfold.synthetic.store import generate

__all__ = [
    "PolicyfoldError",
    "RefusedError",
    "demo",
    "evaluate",
    "explain",
    "generate",
    "group",
    "init",
    "match",
    "override",
    "report",
    "run",
]

# Imported on first use, so that `--help` is quick and executors load only the algorithm.
_WITHOUT_SPARK = {
    "PolicyfoldError": "config.errors",
    "RefusedError": "config.errors",
    "generate": "synthetic.store",
}
_WITH_SPARK = {
    "demo": "steward.demo",
    "evaluate": "steward.evaluate",
    "explain": "steward.explain",
    "group": "grouping",
    "init": "steward.init",
    "match": "steward.match",
    "override": "steward.override",
    "report": "steward.report",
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
