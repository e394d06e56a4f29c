name: edgerec

services:
  edgerec:
    build:
      context: ..
      target: plain
    image: edgerec:local
    pull_policy: build
    restart: unless-stopped
    init: true
    stop_grace_period: 1m
    # This way, localhost is the hub's broker, and the web app needs no `ports`. Without `web` in the options,
    # it listens on no port.
    network_mode: host
    environment:
      EDGEREC_CONFIG: /etc/edgerec/edgerec.toml
      # A container's clock shows UTC, which would shift every habit when daylight saving starts.
      TZ: ${HOME_TIMEZONE:?write the time zone into deploy/.env, such as HOME_TIMEZONE=Europe/Berlin}
    volumes:
      - state:/var/lib/edgerec
      # The options, and the password and token as files.
      - type: bind
        source: /etc/edgerec
        target: /etc/edgerec
        read_only: true
        bind:
          create_host_path: false
    read_only: true
    tmpfs:
      - /tmp:size=64m
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    mem_limit: 1g
    pids_limit: 64
    ulimits:
      core: 0
    logging:
      driver: local
      options:
        max-size: 2m

volumes:
  state:
