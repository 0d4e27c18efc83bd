# Tango's stock image has no Python. This one has what Tango needs, and the grader's libraries.
# Copy the folder autodriver/ from your Tango beside this file, and run: docker build -t grader_image .
FROM ubuntu:24.04
RUN apt-get update && DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends \
    build-essential ca-certificates procps python3 python3-venv sudo && rm -rf /var/lib/apt/lists/*
RUN useradd --create-home --shell /bin/bash autolab && useradd --create-home autograde \
    && install -d -o autolab -g autolab /home/output
COPY autodriver /tmp/autodriver
RUN make -C /tmp/autodriver clean && make -C /tmp/autodriver \
    && install -m 4755 /tmp/autodriver/autodriver /usr/bin/autodriver
COPY setup.sh requirements.txt /tmp/grader/
RUN bash /tmp/grader/setup.sh
WORKDIR /home
