rule train:
    """Train a pool per repeat, and keep its members' outputs."""
    input:
        f"{BLOCK}/rows.npz",
    output:
        f"{POOL}/outputs.npz",
    log:
        f"{POOL}/train.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=jobs.train,
    shell:
        STAGE
