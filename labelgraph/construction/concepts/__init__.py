"""Concepts: `links` finds every one that a node has a reason to join, and `choice` picks the best few."""
