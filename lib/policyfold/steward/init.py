"""The configuration that a run would infer."""

from policyfold.config.settings import Config, load_settings
from policyfold.config.template import render_template
from policyfold.lake.session import spark_session
from policyfold.lake.sources import Input, read_source
from policyfold.matching.kinds import KINDS


def init(source: Input, config: Config = None) -> str:
    """Commented TOML to edit. `config` is for an input that cannot be read or inferred without one."""
    settings = load_settings(config)
    with spark_session(is_brief=True) as spark:
        return render_template(read_source(spark, source, settings).columns, KINDS, settings)
