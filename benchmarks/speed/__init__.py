"""Every command, dialect and importer, each beside its floor or peer: `python -m benchmarks.speed`."""
