# The nightly job on serverless compute. From this folder:
# databricks bundle deploy --var source=table:main.insurance.policies --var output=table:main.clients

bundle:
  name: policyfold

variables:
  source:
    description: The policies, as a path or table:catalog.schema.name.
  output:
    description: Where the tables go, as a path or table:catalog.schema.
  config:
    description: The path of a TOML configuration, if the columns are not to be inferred.
    default: ""

sync:
  paths: [., ../jobs]

artifacts:
  policyfold:
    type: whl
    path: ..
    build: python3 -m pip wheel --no-deps --wheel-dir dist .

resources:
  jobs:
    nightly:
      name: policyfold nightly
      schedule:
        quartz_cron_expression: "0 0 2 * * ?"
        timezone_id: UTC
      max_concurrent_runs: 1
      # Each fills the notebook's widget of the same name.
      parameters:
        - name: source
          default: ${var.source}
        - name: output
          default: ${var.output}
        - name: config
          default: ${var.config}
        - name: mode
          default: nightly
      environments:
        - environment_key: policyfold
          spec:
            environment_version: "4"
            # Without the `spark` extra: a second pyspark would break the session.
            dependencies: [../dist/*.whl]
      tasks:
        - task_key: run
          environment_key: policyfold
          notebook_task:
            notebook_path: ../jobs/notebook.py

targets:
  default:
    default: true
