"""nudgehub: notices what is going on in a home and says the right thing at the right moment."""
