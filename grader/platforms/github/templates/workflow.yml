name: Self-check
on: [push, workflow_dispatch]
permissions:
  contents: read
jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - name: Install the libraries
        run: |
          python -I -m venv "$RUNNER_TEMP/grader"
          "$RUNNER_TEMP/grader/bin/python" -I -m pip install --quiet --only-binary :all: -r .grader/requirements.txt
      - name: Check the work
        id: grader
        run: GRADER_VENV="$RUNNER_TEMP/grader" bash .grader/run.sh
