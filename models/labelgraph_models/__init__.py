"""Networks built on a `LabelGraph`, and their training."""
