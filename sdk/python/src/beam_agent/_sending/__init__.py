"""Sending intents, and following them to their results."""
