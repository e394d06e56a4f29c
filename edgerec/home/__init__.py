"""What is known about a home at one moment. numpy only, no I/O; time is always an argument."""
