"""A second stage that corrects a trained network's scores."""
