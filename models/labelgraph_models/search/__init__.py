"""What `train` chooses by itself, and the comparison of its models."""
