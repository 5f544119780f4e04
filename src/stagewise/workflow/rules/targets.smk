# One target per DVC stage, and one per model.
for stage in ("prepare", "train", "report"):

    rule:
        name:
            stage
        input:
            RUN.targets(stage=stage),
        localrule: True
        message:
            "{rule}: done"


for model in RUN.models:

    rule:
        name:
            model
        input:
            RUN.targets(model=model),
        localrule: True
        message:
            "{rule}: done"


# Every run starts by removing the results of removed models. This gives it a job when there is no other.
rule tidy:
    output:
        touch(RUN.tidied),
    localrule: True
