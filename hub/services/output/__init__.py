"""Nudges in; speech, the page and receipts out."""
