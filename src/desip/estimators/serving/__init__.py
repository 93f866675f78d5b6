"""A static selection as scikit-learn's own objects, which load and predict without desip."""
