"""The configuration that a run would infer."""

from policyfold.config.settings import Config, load_settings
from policyfold.fields.kinds import KINDS
from policyfold.sources.reader import Input, read_source
from policyfold.spark.session import spark_session
from policyfold.steward.template import render_template


def init(source: Input, config: Config = None) -> str:
    """Commented TOML to edit. `config` is for an input that cannot be read or inferred without one."""
    settings = load_settings(config)
    with spark_session(is_brief=True) as spark:
        return render_template(read_source(spark, source, settings).columns, KINDS, settings)
