"""What sealing remembers: an agent's own keys, those of its peers, and those of calls."""
