"""What a program is drawn with when it has no test script."""
