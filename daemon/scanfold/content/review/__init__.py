"""The web pages on which a person checks a delivery: `scanfold review` and to-check/."""
