rule train:
    """Train a pool per repeat, and keep its members' outputs."""
    input:
        training=cached.TRAINING,
        table=cached.TABLE,
    output:
        outputs=cached.OUTPUTS,
    log:
        log_of(cached.OUTPUTS),
    priority: 1  # The longest jobs start first.
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        trainer=param("trainer"),
        settings=param("settings"),
        native=param("native"),
        hold_out=param("hold_out"),
        measured=param("measured"),
    shell:
        stage(
            "desip.study.stages.train --training {input.training:q} --table {input.table:q} "
            "--trainer {params.trainer:q} --settings {params.settings:q} --native {params.native} "
            "--hold-out {params.hold_out} --measured {params.measured:q} "
            "--outputs {output.outputs:q}"
        )


rule fit_plain:
    """A linear and a boosted model, to set beside the methods on a user's own table."""
    input:
        training=cached.TRAINING,
    output:
        plain=cached.PLAIN,
    log:
        log_of(cached.PLAIN),
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory,
        runtime=minutes,
    shell:
        stage("desip.study.stages.fit_plain --training {input.training:q} --plain {output.plain:q}")
