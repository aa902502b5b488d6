"""A wheel built here, installed outside the checkout, and run beside the user's own engine.py and similarity.py."""

import os
import re
import site
import subprocess
import sys
import urllib.request
import venv
from pathlib import Path

from tests.helpers import rule

ROOT = Path(__file__).parents[1]
OWN = """
import alias_em

@alias_em.similarity("email")
def same_mailbox(a, b):
    return a.partition("@")[0] == b.partition("@")[0]
"""


def test_the_demo_the_page_and_an_own_function_work_from_a_wheel(tmp_path):
    def run(*command):
        done = subprocess.run(list(map(str, command)), capture_output=True, text=True, env=environment, check=False)
        assert done.returncode == 0, done.stderr
        return done.stdout

    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    venv.create("home")
    scripts = tmp_path / "home" / ("Scripts" if sys.platform == "win32" else "bin")
    packages = Path(run(scripts / "python", "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").strip())
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", "wheels", ROOT)
    run(sys.executable, "-m", "pip", "--python", scripts / "python", "install", "--no-deps", *Path("wheels").iterdir())
    # The libraries are borrowed, to save the download. The checkout is not: a folder's own .pth files are not read.
    (packages / "libraries.pth").write_text("\n".join(site.getsitepackages()))
    assert run(scripts / "python", "-c", "import alias_engine; print(alias_engine.__file__)").startswith(str(packages))

    Path("engine.py").write_text("raise SystemExit('the wrong engine')")
    Path("similarity.py").write_text(OWN)
    Path("rules.txt").write_text(rule('same("dob") and same_mailbox("email")'))
    command, data = [scripts / "python", "-m", "alias_em"], Path("alias-em-demo", "customers.csv")
    assert float(run(scripts / "alias-em", "demo").rpartition("F1")[2]) > 0.95
    assert "line 3" in run(
        *command, "apply", data, "--rules", "rules.txt", "--functions", "similarity.py", "-o", "o.csv"
    )

    with subprocess.Popen(
        [*command, "ui", data, "--no-browser"], stdout=subprocess.PIPE, text=True, env=environment
    ) as ui:
        try:
            url = re.search(r"http://\S+", ui.stdout.readline())[0]
            browser = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor())
            script = re.search(r'src="/?([^"]+\.js)"', browser.open(url).read().decode())[1]
            assert b"import" in browser.open(f"{url.partition('?')[0]}{script}").read()
        finally:
            ui.kill()
