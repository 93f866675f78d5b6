run: [mine]

methods:
  trimmed: # Also defines desip_trimmed.
    ordering: my_methods:by_trimmed_error
    parameters: {keep: 0.8}
  trimmed_k10: {method: desip_trimmed, n_neighbors: 10, size: 2}

pools:
  mixed:
    members:
      - {class: sklearn.linear_model.Ridge}
      - {class: sklearn.neighbors.KNeighborsRegressor, parameters: {n_neighbors: 10}}
      - {class: sklearn.tree.DecisionTreeRegressor, parameters: {max_depth: 4}}

studies:
  mine:
    datasets: [diabetes]
    pools: [mixed]
    methods: [trimmed, desip_trimmed, trimmed_k10]
    repeats: 5
