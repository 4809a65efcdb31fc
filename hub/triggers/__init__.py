"""The `when` language (parse, print, compile) and Python triggers."""
