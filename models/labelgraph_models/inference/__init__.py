"""Using a trained model: predictions, metrics and figures."""
