"""Data files and arrays as batches of tensors."""
