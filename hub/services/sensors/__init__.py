"""Pins and other people's topics in, readings out."""
