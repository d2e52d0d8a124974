"""All that the back end does only for Valhall."""
