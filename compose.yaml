# An example; see docs/container.md. Set the folder, PUID, PGID and TZ, then: docker compose up -d
services:
  scanfold:
    build:
      context: .
      dockerfile: Containerfile
    volumes:
      - /srv/scans:/scans       # an existing folder, to which PUID or PGID may write
      - ./container/config.yaml:/etc/scanfold/config.yaml:ro
    environment:
      PUID: "1000"
      PGID: "1000"              # the colleagues' group
      UMASK: "007"
      TZ: Europe/Berlin
      SCANFOLD_CONFIG: /etc/scanfold/config.yaml
    # To open the desk to the office:
    #   1. In container/config.yaml, remove the # from the `desk` lines, and set `url`.
    #   2. Remove the # from `ports` below, and delete the line `network_mode: none`.
    #   3. Run: docker compose up -d
    #   4. On the share, open desk/Open.html.
    # ports: ["8742:8742"]
    network_mode: none          # notices and metrics need the network too
    restart: unless-stopped
    stop_grace_period: 20s      # a stop takes up to 15 s
    read_only: true
    tmpfs:
      - /tmp:mode=1777
    cap_drop: [ALL]
    cap_add:
      - SETUID                  # these two to become PUID and PGID
      - SETGID
      - LEASE                   # to tell whether the file server still has a file open
    security_opt:
      - no-new-privileges:true
