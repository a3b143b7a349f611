"""What happens after a delivery. Each follower reads the journal at its own pace.

`runner.py` runs them, and `service/followers.py` lists them. `retention.py` and `forgetting.py`
delete users' files. `mirrors.py` and `companions.py` pass on the restrictions that people set.
"""
