# A learner's search is the only step with work to spread over cores, or over a cluster.
for step in RUN.steps("search", combiners=False):

    if RUN.shardable(step):

        rule:
            name:
                f"shard_{step.model}"
            input:
                unpack(RUN.inputs(step)),
            output:
                touch(RUN.shard_marker(step)),
            log:
                f"logs/shard_{step.model}-{{scatteritem}}.log",
            threads: RUN.search_threads
            resources:
                mem_mb=RUN.memory,
            params:
                search=step.name,
            run:
                RUN.execute_shard(params.search, wildcards.scatteritem, threads, log[0])

    rule:
        name:
            step.name
        input:
            unpack(RUN.inputs(step, gather.shards)),
        output:
            **RUN.outputs(step),
        log:
            step.log,
        priority: 1
        threads: RUN.search_threads
        resources:
            mem_mb=RUN.memory,
        params:
            reason=RUN.reason(step),
        message:
            "{rule}: {params.reason}"
        run:
            RUN.execute(rule, threads)


for step in RUN.steps("search", combiners=True) + RUN.steps("refit", "evaluate", "submit"):

    rule:
        name:
            step.name
        input:
            unpack(RUN.inputs(step)),
        output:
            **RUN.outputs(step),
        log:
            step.log,
        localrule: RUN.is_small(step)
        threads: 1
        resources:
            mem_mb=RUN.memory,
        params:
            reason=RUN.reason(step),
        message:
            "{rule}: {params.reason}"
        run:
            RUN.execute(rule, threads)
