"""What a config may hold, and reading and merging one."""
