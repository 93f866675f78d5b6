# The libraries that planning and the jobs import, for --sdm conda. desip itself comes with the
# workflow. The floors are those of pyproject.toml, and pip supplies what conda-forge lacks at them.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - deap>=1.4
  - jinja2>=3.1
  - joblib>=1.6.0
  - matplotlib-base>=3.9
  - numba>=0.61
  - numpy>=2.2
  - pandas>=3.0
  - pooch>=1.8
  - pydantic>=2.9
  - scikit-learn>=1.6
  - scipy>=1.14
  - statsmodels>=0.15.0
  - tabulate>=0.9
  - threadpoolctl>=3.5
  - pip
  - pip:
      - charset-normalizer>=3.5.3
      - clevercsv>=0.8.5
      - moocore>=0.3.2
      - pyarrow>=27.0.0
      - python-calamine>=0.12.0
      - pyyaml>=6.0.5
      - scikit-posthocs>=0.20.0
