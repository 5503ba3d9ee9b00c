"""An agent's own account: its identity, its proofs, and what it can change about itself."""
