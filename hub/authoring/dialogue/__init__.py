"""A conversation with the hub. `turns.Dialogue` hears one turn, and answers it."""
