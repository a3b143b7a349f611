"""The web page on which a person checks a delivery against the paper."""
