"""The guided first hour, `nudgehub setup`, and the starter home from which it begins."""
