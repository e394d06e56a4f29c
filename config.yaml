# The Home Assistant app. The Supervisor builds it on the hub, from the Dockerfile beside this file.
name: edgerec
slug: edgerec
version: 0.3.0
description: Shows each person what they will want to do next, learnt from the home's own history
arch: [aarch64, amd64]

ingress: true
ingress_stream: true # an uploaded history may be large
panel_admin: false # everybody gets their own list
panel_icon: mdi:gesture-tap

# Its only rights: Home Assistant's API, and offering itself to its integration. No folder is mapped.
homeassistant_api: true
discovery: [edgerec]
supervisor_api_tcp: true # it reaches the Supervisor with a token, not through a socket

# Closed, unless an owner opens it for a wall tablet or another program.
ports:
  8099/tcp: null

watchdog: http://[HOST]:[PORT:8099]/health
timeout: 60 # seconds to stop in
# Stopped while it is copied, so the journal is whole. It then reads the gap from the recorder.
backup: cold

options:
  bot_users: []
schema:
  bot_users: [str]
  keep_days: int(1,36500)?
