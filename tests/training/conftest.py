import subprocess
import sys

import pytest


@pytest.fixture
def start(slow):
    """Starts `apex-tf train` as a process, after the Python lines given."""
    processes = []

    def start(config, before="", **options):
        script = f"import os, signal, apex_tf\n{before}\nfrom apex_tf.cli.main import main\nmain()"
        flags = [f"--{name}={value}" for name, value in config.as_flags().items()]
        command = [sys.executable, "-c", script, "train", *flags]
        processes.append(subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()
        process.stderr.close()
