"""Selection methods: pure array code, from member outputs to orders, subsets and weights."""
