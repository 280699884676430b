"""Earlier interfaces of `cuda.compute`."""

__all__: list[str] = []
