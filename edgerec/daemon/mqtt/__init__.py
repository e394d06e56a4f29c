"""MQTT as a source of events and answers, and as an outlet for lists."""
