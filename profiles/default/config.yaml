# Snakemake reads this profile by itself.
cores: all
keep-going: true            # one model's failure does not stop the others
quiet: [host, reason]       # the run starts by saying why each step runs
scheduler: greedy
rerun-incomplete: true
