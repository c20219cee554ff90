import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_the_wheel_holds_every_module_and_preset(tmp_path):
    ignored = shutil.ignore_patterns(".*", "runs", "build", "*.egg-info")
    source = shutil.copytree(ROOT, tmp_path / "source", symlinks=True, ignore=ignored)
    subprocess.run([sys.executable, "-m", "build", "--outdir", tmp_path, source], check=True, capture_output=True)
    [wheel] = tmp_path.glob("*.whl")
    modules = {
        path.relative_to(ROOT).as_posix()
        for path in ROOT.glob("apex_tf/**/*")
        if path.suffix in (".py", ".toml", ".html", ".js")
    }
    presets = {f"apex_tf/configs/{path.name}" for path in ROOT.glob("configs/*.cfg")}
    with zipfile.ZipFile(wheel) as archive:
        assert modules | presets <= set(archive.namelist())
