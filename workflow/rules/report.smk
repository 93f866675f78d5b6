DETAILS = ["scores.csv", "curves.csv", "usage.csv", "fronts.csv", "timings.csv"]


rule summarise:
    """Gather the blocks into tidy tables."""
    input:
        jobs.score_files,
    output:
        "results/{study}/summary.csv",
        expand("results/{{study}}/details/{name}", name=DETAILS),
    log:
        "results/{study}/logs/summarise.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=jobs.summarise,
    shell:
        STAGE


rule describe:
    """Record the config, versions, checksums and credits."""
    input:
        "results/{study}/summary.csv",
        jobs.reading_files,
    output:
        "results/{study}/provenance.json",
    log:
        "results/{study}/logs/describe.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=jobs.describe,
    shell:
        STAGE


rule tabulate:
    """Test the differences, and write the tables and findings."""
    input:
        "results/{study}/provenance.json",
        rules.summarise.output,
    output:
        report(
            directory("results/{study}/tables"),
            patterns=["{name}.csv"],
            category="{study}",
            subcategory="Tables",
        ),
        "results/{study}/details/findings.json",
        "results/{study}/headline.txt",
    log:
        "results/{study}/logs/tabulate.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=jobs.tabulate,
    shell:
        STAGE


rule plot:
    """Draw the figures."""
    input:
        "results/{study}/provenance.json",
        rules.summarise.output,
    output:
        report(
            directory("results/{study}/figures"),
            patterns=["{name}.png"],
            category="{study}",
            subcategory="Figures",
        ),
        "results/{study}/details/captions.json",
    log:
        "results/{study}/logs/plot.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=jobs.plot,
    shell:
        STAGE


rule page:
    """Put everything on one page that opens offline."""
    input:
        "results/{study}/provenance.json",
        "results/{study}/details/findings.json",
        "results/{study}/details/captions.json",
        "results/{study}/figures",
    output:
        report("results/{study}/report.html", category="{study}"),
    log:
        "results/{study}/logs/page.log",
    localrule: True
    conda:
        ENVIRONMENT
    params:
        job=jobs.page,
    shell:
        STAGE
