"""The networks behind scikit-learn's estimator interface."""
