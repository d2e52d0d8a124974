"""From a schedule to bytes."""
