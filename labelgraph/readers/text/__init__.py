"""Bytes as text, and text as JSON or YAML documents."""
