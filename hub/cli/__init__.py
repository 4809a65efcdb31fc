"""The `nudgehub` command."""
