# Databricks notebook source
# MAGIC %md
# MAGIC # Find the clients in a policy store
# MAGIC Add the `policyfold` wheel to the notebook's environment, without its `spark` extra.
# MAGIC Run the first cell, fill in the widgets, then run the rest.

# COMMAND ----------

from databricks.sdk.runtime import dbutils, display, spark  # type: ignore[import-not-found]

import policyfold

dbutils.widgets.text("source", "", "Policies: path or table:catalog.schema.name")
dbutils.widgets.text("output", "", "Output: path or table:catalog.schema")
dbutils.widgets.text("config", "", "TOML configuration (optional)")
dbutils.widgets.dropdown("mode", "nightly", ["nightly", "changes", "full", "relearn"], "Mode")
dbutils.widgets.text("record_id", "", "Record to look up (optional)")

# COMMAND ----------

# MAGIC %md
# MAGIC ## Run
# MAGIC The first run groups every record. Later ones regroup what has changed, and keep the group ids.

# COMMAND ----------

output, mode = dbutils.widgets.get("output"), dbutils.widgets.get("mode")
run = policyfold.run(
    dbutils.widgets.get("source"),
    output,
    dbutils.widgets.get("config") or None,
    changes=mode == "changes",
    full=mode == "full",
    relearn=mode == "relearn",
    on_stage=print,
)
print(run)

# COMMAND ----------

# MAGIC %md
# MAGIC ## Inspect
# MAGIC These views show the tables as this run left them: how many clients have how many records, and
# MAGIC the cases that most deserve a look.

# COMMAND ----------

for name in ("membership", "groups", "clients", "review"):
    reader = spark.read.format("delta").option("versionAsOf", run.versions[name])
    if output.startswith("table:"):
        table = reader.table(f"{output.removeprefix('table:')}.{name}")
    else:
        table = reader.load(f"{output}/{name}")
    table.createOrReplaceTempView(name)

# COMMAND ----------

# MAGIC %sql
# MAGIC SELECT size AS records, count(*) AS clients FROM groups GROUP BY size ORDER BY size

# COMMAND ----------

# MAGIC %sql
# MAGIC SELECT record_id, other_record_id, score, reason FROM review ORDER BY doubt DESC LIMIT 20

# COMMAND ----------

# MAGIC %md
# MAGIC ## Query
# MAGIC The client who holds one record, and all of that client's records. This shows personal data, so the
# MAGIC nightly job leaves the widget empty.

# COMMAND ----------

if record_id := dbutils.widgets.get("record_id"):
    membership = spark.table("membership")
    group = membership.where(membership.record_id == record_id).select("group_id")
    display(spark.table("clients").join(group, "group_id", "left_semi"))
    display(membership.join(group, "group_id", "left_semi").orderBy("record_id"))
