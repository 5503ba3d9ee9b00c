"""Talking to a directory over HTTP, as anyone may."""
