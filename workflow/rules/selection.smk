rule learn:
    """A step that several methods share, such as evolving the criteria."""
    input:
        training=cached.TRAINING,
        outputs=cached.OUTPUTS,
    output:
        learnt=cached.LEARNT,
    log:
        log_of(cached.LEARNT),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        step=param("step"),
        scoring=param("scoring"),
    shell:
        stage(
            "desip.study.stages.learn --training {input.training:q} --outputs {input.outputs:q} "
            "--step {params.step:q} --scoring={params.scoring:q} --learnt {output.learnt:q}"
        )


rule prune:
    """Fit a static method."""
    input:
        training=cached.TRAINING,
        outputs=cached.OUTPUTS,
        learnt=made_by("learnt"),
    output:
        choices=cached.PRUNED,
    log:
        log_of(cached.PRUNED),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        selector=param("selector"),
        settings=param("settings"),
        votes=param("votes"),
        budget=param("budget"),
        scoring=param("scoring"),
    shell:
        stage(
            "desip.study.stages.select --training {input.training:q} --outputs {input.outputs:q} "
            "--learnt {input.learnt:q} --name={wildcards.method:q} --selector {params.selector:q} "
            "--settings {params.settings:q} --votes {params.votes} --scoring={params.scoring:q} "
            "--budget {params.budget:q} --choices {output.choices:q}"
        )


# Build a dynamic method's archive, and look the test rows up in it.
use rule prune as archive with:
    output:
        choices=cached.ARCHIVED,
    log:
        log_of(cached.ARCHIVED),


rule evaluate:
    """Score every method. No other rule sees the test targets."""
    input:
        training=cached.TRAINING,
        answers=cached.ANSWERS,
        outputs=cached.OUTPUTS,
        choices=made_by("choices"),
        learnt=made_by("learnt"),
        plain=made_by("plain"),
    output:
        scores=cached.SCORES,
    log:
        log_of(cached.SCORES),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        scoring=param("scoring"),
        oracle=param("oracle"),
    shell:
        stage(
            "desip.study.stages.evaluate --training {input.training:q} "
            "--answers {input.answers:q} --outputs {input.outputs:q} --choices {input.choices:q} "
            "--learnt {input.learnt:q} --dataset={wildcards.dataset:q} --pool={wildcards.pool:q} "
            "--plain {input.plain:q} --scoring={params.scoring:q} --oracle {params.oracle} "
            "--scores {output.scores:q}"
        )
