for step in RUN.steps("leaderboard", "submission", "audit"):

    rule:
        name:
            step.name
        input:
            unpack(RUN.inputs(step)),
        output:
            **RUN.outputs(step),
        log:
            step.log,
        localrule: True
        threads: 1
        resources:
            mem_mb=RUN.memory,
        params:
            reason=RUN.reason(step),
        message:
            "{rule}: {params.reason}"
        run:
            RUN.execute(rule, threads)


for step in RUN.steps("render"):

    rule:
        name:
            step.name
        input:
            unpack(RUN.inputs(step)),
        output:
            **RUN.outputs(step),
        log:
            step.log,
        localrule: True
        threads: workflow.cores
        resources:
            mem_mb=RUN.memory,
        params:
            reason=RUN.reason(step),
        message:
            "{rule}: {params.reason}"
        run:
            RUN.execute(rule, threads)
