"""What single cells and titles say, and the compact columns that hold them."""
