"""The process: devices and streams, faults, settings, caches, forks and the CUDA toolkit."""
