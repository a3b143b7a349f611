"""Taking files from the inbox: deliver early, remove late."""
