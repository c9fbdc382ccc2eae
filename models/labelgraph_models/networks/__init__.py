"""A network is an encoder, a pool, messages and constraints. `network.py` joins them."""
