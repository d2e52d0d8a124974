# Add this to .pre-commit-config.yaml. It needs `asbru` on PATH, and your shaders in `shaders`.
repos:
  - repo: local
    hooks:
      - id: asbru
        name: shader costs
        entry: asbru diff HEAD shaders --fail-above 2
        language: system
        files: ^shaders/
        pass_filenames: false
