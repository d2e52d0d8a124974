"""What the back end does only for Bifrost."""
