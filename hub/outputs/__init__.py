"""Where nudges go: speaker, tablet page, push."""
