# The libraries that the jobs import, for --sdm conda. desip itself comes from the checkout.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - charset-normalizer>=3.3
  - deap>=1.4.3
  - jinja2>=3.1
  - matplotlib-base>=3.10
  - numba>=0.61
  - numpy>=2.2
  - pandas>=3.0
  - pooch>=1.8
  - pyarrow>=17
  - python-calamine>=0.3
  - scikit-learn>=1.6
  - scipy>=1.14
  - statsmodels>=0.14
  - tabulate>=0.9
  - threadpoolctl>=3.5
  - pip
  - pip:
      - moocore>=0.2
      - scikit-posthocs>=0.20
