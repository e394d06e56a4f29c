"""The torch models, one a file, all behind `base.Model`."""
