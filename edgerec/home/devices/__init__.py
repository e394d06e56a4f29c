"""The home's devices, their states and levels, and which of them are one device under two names."""
