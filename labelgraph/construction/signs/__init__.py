"""The signed edges that follow from what nodes mean."""
