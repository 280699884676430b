"""The host's time for a warm call on tiny inputs."""
