# The settings of the container that compose.yaml starts. See docs/configuration.md.
# After a change, run: docker compose restart

output:
  name: "{name}"              # or, for example, "{date} {sender} {number}"

# To open the desk to the office, remove the # from the three lines below, and publish the port as
# compose.yaml shows. `url` is the address at which your colleagues' browsers reach this machine.
# desk:
#   listen: 0.0.0.0:8742
#   url: http://nas.example:8742
