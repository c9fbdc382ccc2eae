"""Training, evaluation, prediction and comparison."""
