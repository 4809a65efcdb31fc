"""Pins and samples in, clean readings out."""
