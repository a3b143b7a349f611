"""The supervisor's side of each step of the pipeline: it sends the workers their tasks."""
