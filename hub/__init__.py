"""nudgehub: notices what is going on in a home and says the right thing at the right moment."""

__version__ = "0.2.0"
