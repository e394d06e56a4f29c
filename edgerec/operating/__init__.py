"""What an owner runs beside the daemon: doctor, watch, clear."""
