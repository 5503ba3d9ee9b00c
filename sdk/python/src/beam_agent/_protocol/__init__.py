"""The wire format of `beam/1`: JSON, keys, signatures and frames. Nothing here does any I/O."""
