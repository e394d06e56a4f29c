"""Training on the desktop: examples, the loop, checkpoints and export."""
