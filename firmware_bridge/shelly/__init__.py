"""Shelly. Its generations share one record of what is online, since their prefixes can be alike."""
