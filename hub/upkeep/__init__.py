"""Looking after an appliance: its image, its health, its backups and who may reach it."""
