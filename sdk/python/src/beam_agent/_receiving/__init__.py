"""Being handed intents, and answering them."""
