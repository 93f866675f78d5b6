rerun-incomplete: true
scheduler: greedy # Jobs are alike, and the default solver costs more than it saves.
quiet: [rules, host, reason]
