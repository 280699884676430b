"""The public algorithms, a module for each family."""
