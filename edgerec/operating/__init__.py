"""What an owner runs beside the daemon: doctor, watch, clear, forgetting, and the list of devices."""
