"""The bus and the three loops."""
