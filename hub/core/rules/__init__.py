"""What is done to a running rule: it is evaluated, answered, switched, edited and put back."""
