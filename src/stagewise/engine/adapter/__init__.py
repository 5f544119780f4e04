"""The one adapter to Snakemake. No other code touches its internals."""
