"""Java programs whose jars come from Maven Central. Each file in maven/ names one set of them."""

import os
import shutil
import subprocess
from pathlib import Path

CHECKOUT = Path(__file__).parents[2]
TOOLS = CHECKOUT / ".tools"
# These programs live for seconds, so starting soon matters more than running fast.
_QUICK_START = ("-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx1g", "-Djava.net.preferIPv4Stack=true")


class NotServedError(Exception):
    """The Maven repository in use, a company's mirror perhaps, does not have an artifact."""


def classpath(name):
    done = subprocess.run([CHECKOUT / "scripts" / "maven-classpath", name], capture_output=True, text=True)
    if done.returncode and "Could not find artifact" in done.stderr:
        raise NotServedError(done.stderr.partition("Could not find artifact ")[2].split()[0])
    assert done.returncode == 0, done.stderr
    return done.stdout


def java(jars, *arguments):
    """A command line. `jars` names files in maven/; the first that has a class wins."""
    joined = os.pathsep.join(map(classpath, jars))
    binary = shutil.which("java", path=os.pathsep.join([str(TOOLS / "java" / "bin"), os.environ["PATH"]]))
    return [binary, *_QUICK_START, "-cp", joined, *map(str, arguments)]


def run(command, status=0, **options):
    done = subprocess.run(command, capture_output=True, text=True, timeout=200, **options)
    assert done.returncode == status, (done.stdout + done.stderr)[-5000:]
    return done
