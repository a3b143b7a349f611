"""What happens after a delivery. Each follower reads the journal at its own pace."""
