rule learn:
    """A step that several methods share, such as evolving the criteria."""
    input:
        BLOCK + "/rows.npz",
        POOL + "/outputs.npz",
    output:
        POOL + "/learn/{step}.npz",
    log:
        POOL + "/learn/{step}.log",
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
        BLOCK + "/rows.npz",
        POOL + "/outputs.npz",
        jobs.learnt_file,
    output:
        POOL + "/prune/{method}.npz",
    log:
        POOL + "/prune/{method}.log",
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
        POOL + "/archive/{method}.npz",
    log:
        POOL + "/archive/{method}.log",


rule evaluate:
    """Score every method. No other rule sees the test targets."""
    input:
        BLOCK + "/rows.npz",
        BLOCK + "/answers.npz",
        POOL + "/outputs.npz",
        jobs.choice_files,
    output:
        SCORES + ".npz",
    log:
        SCORES + ".log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=jobs.evaluate,
    shell:
        STAGE
