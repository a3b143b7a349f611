"""The steps of the pipeline. They run in the supervisor, and send the workers their tasks."""
