"""Entity resolution on Spark: finds the clients in a very large policy store. `pipeline` shows the steps."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from policyfold.config.errors import PolicyfoldError, RefusedError
    from policyfold.grouping import group
    from policyfold.pipeline import run
    from policyfold.steward.demo_run import demo
    from policyfold.steward.evaluate.evaluation import evaluate
    from policyfold.steward.explain.explanation import explain
    from policyfold.steward.init import init
    from policyfold.steward.match.matches import match
    from policyfold.steward.override import override
    from policyfold.steward.report.page import report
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
    "demo": "steward.demo_run",
    "evaluate": "steward.evaluate.evaluation",
    "explain": "steward.explain.explanation",
    "group": "grouping",
    "init": "steward.init",
    "match": "steward.match.matches",
    "override": "steward.override",
    "report": "steward.report.page",
    "run": "pipeline",
}


def __getattr__(name: str) -> Any:
    if name in _WITH_SPARK:
        import_module("policyfold.spark.session").require_spark()
    elif name not in _WITHOUT_SPARK:
        raise AttributeError(f"module 'policyfold' has no attribute {name!r}")
    return getattr(import_module(f"policyfold.{(_WITH_SPARK | _WITHOUT_SPARK)[name]}"), name)


def __dir__() -> list[str]:
    return __all__
