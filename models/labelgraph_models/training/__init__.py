"""Training one model with one set of settings."""
