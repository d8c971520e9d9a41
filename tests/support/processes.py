"""The lab on several processes."""

import subprocess
import sys


def lab_under_torchrun(name, *flags):
    """Runs an experiment's smoke preset on two processes."""
    launch = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--standalone"]
    command = ["--local-addr", "127.0.0.1", "-m", "heedful", "lab", "run", name, "--preset", "smoke", *flags]
    done = subprocess.run([*launch, *command], capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stderr
