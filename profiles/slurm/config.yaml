# snakemake --profile profiles/slurm, or SNAKEMAKE_PROFILE=profiles/slurm dvc repro
# Needs the `slurm` extra, and this folder and the environment on a file system that the nodes share.
executor: slurm
jobs: 32                    # queued or running at one time
max-threads: 8              # cores of one job
set-scatter:
  shards: 8                 # jobs that a large search is split into; it changes no result
default-resources:
  runtime: 240              # minutes
  # slurm_partition: compute
  # slurm_account: my_group
latency-wait: 60
slurm-logdir: logs/slurm
slurm-init-seconds-before-status-checks: 5
