rule train:
    """Train a pool per repeat, and keep its members' outputs."""
    input:
        BLOCK + "/rows.npz",
    output:
        POOL + "/outputs.npz",
    log:
        POOL + "/train.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=jobs.train,
    shell:
        STAGE
