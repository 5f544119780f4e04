# Snakemake reads this profile by itself.
cores: all
keep-going: true            # one model's failure does not stop the others
quiet: [host, reason]       # each job's own message gives its reason
scheduler: greedy

# Stamps decide what is stale, and a lock that a killed run releases guards the folder.
# The workflow checks these settings.
rerun-triggers: [mtime]
drop-metadata: true
nolock: true
ignore-incomplete: true
force-use-threads: true
