import re
import subprocess
import sys
from pathlib import Path

import pytest

TOOLS = Path(sys.executable).parent
UNTIDY = "@T.prim_func\ndef f(A: T.Buffer((4,), 'int32')):\n    A[0]=1\n"


def run(*command, **keywords):
    return subprocess.run(command, capture_output=True, text=True, check=False, **keywords)


@pytest.mark.parametrize("source", ["{wheel}", "{checkout}", "git+file://{checkout}"])
def test_pip_installs_a_working_command(source, install, wheel, checkout, tmp_path):
    commands = install(source.format(wheel=wheel, checkout=checkout))
    assert "A[0] = 1" in run(commands / "irc", "fmt", "-", input=UNTIDY, cwd=tmp_path).stdout
    version = run(commands / "python", "-m", "tvmscript_irc", "--version", cwd=tmp_path).stdout
    assert version == f"irc {wheel.name.split('-')[1]}\n"
    needed = re.findall(r"NEEDED +(\S+)", run("objdump", "-p", commands / "irc").stdout)
    assert "libc.so.6" in needed
    assert all(re.match(r"lib(c|m|pthread)\.|ld-", name) for name in needed)


def test_auditwheel_agrees_with_the_tag(wheel):
    verdict = " ".join(run(TOOLS / "auditwheel", "show", wheel).stdout.split())
    assert f'following platform tag: "{wheel.stem.split("-")[-1]}"' in verdict
    assert "manylinux" in wheel.name


def test_the_hooks_install_through_pip(checkout, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "cache"))
    project = tmp_path / "project"
    run("git", "init", project)
    monkeypatch.chdir(project)
    commit = run("git", "-C", checkout, "rev-parse", "HEAD").stdout.strip()
    Path(".pre-commit-config.yaml").write_text(
        f"repos:\n- {{repo: '{checkout}', rev: '{commit}', hooks: [{{id: irc-fmt}}, {{id: irc-check}}]}}\n"
    )
    Path("kernel.tir").write_text(UNTIDY)
    Path("plain.py").write_text("print(1)\n")
    run("git", "add", ".")
    hooks = (TOOLS / "pre-commit", "run", "--all-files")

    assert run(*hooks).returncode == 1
    assert "A[0] = 1" in Path("kernel.tir").read_text()
    assert (healthy := run(*hooks)).returncode == 0, healthy.stdout

    Path("plain.py").write_text(Path("kernel.tir").read_text().replace("A[0]", "A[4]"))
    faulty = run(*hooks, "irc-check")
    assert faulty.returncode == 1
    assert "plain.py:" in faulty.stdout
