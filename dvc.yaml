# Each stage calls Snakemake, which reruns only the steps whose stamps no longer match. Outputs persist for that reason.
# params.yaml is a dependency as well as the params because DVC takes 1 and 1.0 for the same value.
# A run adds to these lists the files that your own rules and code read and write.
stages:
  prepare:
    cmd: snakemake prepare
    deps: [data/raw, params.yaml, src, Snakefile, requirements.txt]
    params:
      - params.yaml:
    outs:
      - data/processed: {persist: true}
  train:
    cmd: snakemake train
    deps: [data/processed, params.yaml, src, Snakefile, requirements.txt]
    params:
      - params.yaml:
    outs:
      - results/models: {persist: true}
  report:
    cmd: snakemake
    deps: [data/processed, results/models, params.yaml, src, Snakefile, requirements.txt]
    outs:
      - results/report.html: {persist: true}
      - results/leaderboard.csv: {persist: true}
      - results/submission.csv: {persist: true}
      - results/audit.json: {persist: true}
      - results/plots: {persist: true}
      - results/stamps: {persist: true}
    metrics:
      - results/metrics.json: {persist: true}

# A definition covers every file in its folder, so the plots follow the models in params.yaml.
plots:
  - results/plots/staged:
      x: stage
      y: cv
      x_label: learners
      y_label: cross-validated score
  - results/plots/roc:
      x: false_positive_rate
      y: true_positive_rate
  - results/plots/confusion:
      template: confusion
      x: predicted
      y: actual
