import shutil
import subprocess

from tests.programs import ROOT


def test_what_cannot_be_installed_is_named_with_its_package(tmp_path):
    for program in ("bash", "dirname", "grep"):  # and no package manager
        (tmp_path / program).symlink_to(shutil.which(program))
    script = shutil.copy(ROOT / "scripts/install-tools", tmp_path)  # away from the checkout's own .tools
    done = subprocess.run(
        [script, "java", "grep", "kubernetes"], env={"PATH": tmp_path}, capture_output=True, text=True
    )
    java, kubernetes = done.stderr.splitlines()
    assert "apt-get install default-jre-headless" in java
    assert "conda-forge: kubernetes-server" in kubernetes
