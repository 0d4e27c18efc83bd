# Grading has no network, so the image holds the libraries. The grader itself comes with each question.
FROM python:3.12-slim
COPY requirements.txt /tmp/
RUN python -m venv /opt/grader && /opt/grader/bin/pip install --no-cache-dir --only-binary :all: -r /tmp/requirements.txt
