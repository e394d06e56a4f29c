"""The process on the hub: one loop that connects sources of events to the engine and its outlets."""
