run: [mine]

methods:
  mine:
    selector: my_module:MySelector
    parameters: {temperature: [0.1, 0.5]}
    citation: "@misc{mine, author = {Your Name}, title = {Softmax of local errors}, year = 2027}"

studies:
  mine:
    datasets: [diabetes, friedman1]
    methods: [mine, oracle]
    scoring: my_metrics:shortfall
    reference: dws
    repeats: 5
