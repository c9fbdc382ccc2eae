"""Summaries, explanations and pictures of graphs and predictions."""
