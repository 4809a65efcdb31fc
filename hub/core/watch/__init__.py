"""The watch: notices that the resident has been still, or out, for longer than is usual.

It works out findings, which are facts. The rules in hub/triggers/watch.py ask and alarm on them.
"""
