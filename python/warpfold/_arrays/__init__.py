"""Item types, and other libraries' arrays: reading them, walking them, and making new ones."""
