# Copy this to .github/workflows/, and set the repository variable ASBRU_SOURCE to what pip should
# install: the address of a wheel, or git+URL. Change `shaders` and the GPUs to suit.
name: shaders

on: pull_request

permissions:
  contents: read

jobs:
  cost:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # The merge's first parent is the baseline.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - run: pip install "$SOURCE"
        env:
          SOURCE: ${{ vars.ASBRU_SOURCE }}
          ASBRU_BUILD: pure
      - run: >
          asbru diff HEAD^ shaders -c g52 -c g710 --driver arm --fail-above 2 --pictures
          --format markdown >> "$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: pictures
          path: asbru-pictures
          if-no-files-found: ignore
