"""The compiler driver: reads files, runs the pipeline, caches and batches. Private."""
