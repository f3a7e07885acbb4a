"""WEKA's M5P, from Debian's `weka` package, as a peer."""

import re
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from engine.arrays import Floats

JAR, CPU = Path("/usr/share/java/weka.jar"), Path("/usr/share/doc/weka/examples/cpu.arff")


def weka_m5p(train: Floats, test: Floats) -> tuple[float, int, float]:
    """The last column is the target. Return the test's RMSE, the number of leaves, and WEKA's own time to train."""
    with TemporaryDirectory() as folder:
        head = "@relation table\n" + "".join(f"@attribute x{at} numeric\n" for at in range(train.shape[1])) + "@data"
        for name, table in (("train", train), ("test", test)):
            np.savetxt(f"{folder}/{name}.arff", table, "%.12g", ",", header=head, comments="")
        files = ["-t", f"{folder}/train.arff", "-T", f"{folder}/test.arff"]
        said = subprocess.check_output(["java", "-cp", JAR, "weka.classifiers.trees.M5P", *files], text=True)
    # The relative error has more digits than the plain one, and is against the mean of the training rows.
    relative = float(re.findall(r"Root relative squared error\s+([\d.]+)", said)[-1]) / 100
    error = relative * float(np.sqrt(np.mean((test[:, -1] - train[:, -1].mean()) ** 2)))
    return (
        error,
        int(re.findall(r"Number of Rules : (\d+)", said)[0]),
        float(re.findall(r"build model: ([\d.]+)", said)[0]),
    )
