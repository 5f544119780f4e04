import stagewise.workflow


# The rules come from the installed package, and the experiment from params.yaml.
include: stagewise.workflow.path()


# What `snakemake` makes by default. Add the outputs of your own rules here.
rule all:
    default_target: True
    input:
        rules.prepare.input,
        rules.train.input,
        rules.report.input,
    localrule: True
    message:
        "all: done"
