"""Apache Kafka's broker, from the Maven artifacts of its makers. It is downloaded once, into the user's cache."""

import os
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

from citetide.errors import CitetideError
from citetide.progress import task
from citetide_services.local.programs import require

KAFKA_VERSION = "4.2.2"
_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>citetide</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{KAFKA_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>
"""
_COPY = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"


def jars_folder() -> Path:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    return cache / "citetide" / f"kafka-{KAFKA_VERSION}"


def kafka_programs() -> tuple[str, ...]:
    """What must be installed. Maven is needed only until the jars are there."""
    return ("java",) if jars_folder().is_dir() else ("java", "mvn")


def fetch_jars() -> Path:
    require(*kafka_programs())
    jars = jars_folder()
    if jars.is_dir():
        return jars
    jars.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=jars.parent) as scratch, task(f"Downloading Kafka {KAFKA_VERSION}"):
        Path(scratch, "pom.xml").write_text(_POM)
        command = ["mvn", "--batch-mode", "--quiet", "--strict-checksums", _COPY, "-DoutputDirectory=jars"]
        maven = subprocess.run(command, cwd=scratch, capture_output=True, text=True)
        if maven.returncode:
            said = (maven.stdout + maven.stderr).strip().partition("\n")[0]
            raise CitetideError(
                f"Maven could not download Kafka {KAFKA_VERSION}. Check the network, and any mirror or proxy in "
                f"~/.m2/settings.xml. It said: {said}"
            )
        with suppress(OSError):  # another download finished first
            Path(scratch, "jars").rename(jars)
    return jars
