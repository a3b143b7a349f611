"""`scanfold convert`: makes an existing archive searchable, with no inbox. Start at run.py."""
