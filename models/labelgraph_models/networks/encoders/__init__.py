"""Encoders: from a sequence's frames to vectors that know their context."""
