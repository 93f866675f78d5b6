rule learn:
    """A step that several methods share, such as evolving the criteria."""
    input:
        f"{BLOCK}/rows.npz",
        f"{POOL}/outputs.npz",
    output:
        f"{POOL}/learn/{{step}}.npz",
    log:
        f"{POOL}/learn/{{step}}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=jobs.learn,
    shell:
        STAGE


rule prune:
    """Fit a static method."""
    input:
        f"{BLOCK}/rows.npz",
        f"{POOL}/outputs.npz",
        jobs.learnt_file,
    output:
        f"{POOL}/prune/{{method}}.npz",
    log:
        f"{POOL}/prune/{{method}}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=jobs.select,
    shell:
        STAGE


# Build a dynamic method's archive, and look the test rows up in it.
use rule prune as archive with:
    output:
        f"{POOL}/archive/{{method}}.npz",
    log:
        f"{POOL}/archive/{{method}}.log",


rule evaluate:
    """Score every method. No other rule sees the test targets."""
    input:
        f"{BLOCK}/rows.npz",
        f"{BLOCK}/answers.npz",
        f"{POOL}/outputs.npz",
        jobs.choice_files,
    output:
        f"{SCORES}.npz",
    log:
        f"{SCORES}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=jobs.evaluate,
    shell:
        STAGE
