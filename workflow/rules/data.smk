rule download:
    """Runs on the submit host, as compute nodes are often offline."""
    output:
        "data/{file,(regression|classification)/[^/]+}",
    log:
        "results/.cache/.downloads/{file}.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=jobs.download,
    shell:
        STAGE


rule prepare:
    """The file's checksum is in the settings, so its date does not matter."""
    input:
        ancient(jobs.source_file),
    output:
        f"{TABLE}.npz",
        f"{TABLE}.json",
    log:
        f"{TABLE}.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=jobs.prepare,
    shell:
        STAGE


rule split:
    """Split and encode a block of repeats, and set the test targets aside."""
    input:
        f"{TABLE}.npz",
    output:
        f"{BLOCK}/rows.npz",
        f"{BLOCK}/answers.npz",
    log:
        f"{BLOCK}/split.log",
    conda:
        ENVIRONMENT
    resources:
        mem_mb=memory,
        runtime=minutes,
    params:
        job=jobs.split,
    shell:
        STAGE
