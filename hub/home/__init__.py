"""home.toml, rule files and timelines, read and validated."""
