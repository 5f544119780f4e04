"""Running the rules: the adapter to Snakemake, the fork server and the terminal."""
