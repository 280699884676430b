"""Earlier interfaces of `cuda.compute`."""
