# The settings of the container that compose.yaml starts. See docs/configuration.md.
# After a change, run: docker compose restart

output:
  name: "{name}"              # or, for example, "{date} {sender} {number}"

# To open the desk to the office, remove the # from these lines, and see compose.yaml.
# desk:
#   listen: 0.0.0.0:8742
#   url: http://nas.example:8742
