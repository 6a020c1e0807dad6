"""The manual's walk-throughs, run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from .helpers import EXAMPLES, ROOT, pages_of, write
from .mail_server import MailServer

pytestmark = pytest.mark.filterwarnings("ignore:::aiosmtpd")
JOBS = dict(job.split("\n", 1) for job in (ROOT / "docs/start.md").read_text("utf-8").split("\n## ")[1:])


def follow(text, **variables):
    Path("examples").mkdir()
    shutil.copy(EXAMPLES / "breast_cancer.csv", "examples")
    for name, content in re.findall(r"```toml\n# (\S+)\n(.*?)```", text, re.DOTALL):
        write(content, name)
    script = "".join(re.findall(r"```sh\n(.*?)```", text, re.DOTALL))
    environment = os.environ | variables | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    return subprocess.check_output(["sh", "-e", "-c", script], env=environment, text=True)


def test_audit_a_model_every_night():
    assert follow(JOBS["Audit a model every night"]).count("[Met]") == 2
    assert "Finds 96%" in Path("nightly/reports/index.html").read_text("utf-8")


def test_file_a_dossier():
    assert "agrees with its input" in follow(JOBS["File a dossier"])
    assert "A classifier of breast masses" in pages_of(Path("dossier/breast_cancer.pdf").read_bytes())[0]
    assert Path("dossier/breast_cancer.docx").exists() and list(Path("dossier/breast_cancer.figures").glob("*.png"))


def test_mail_a_report(tmp_path):
    server = MailServer(tmp_path, "starttls", password="secret")
    here = f"\"127.0.0.1\"\nport = {server.port}\nca_file = '{server.ca_file}'"
    try:
        follow(JOBS["Mail a report"].replace('"smtp.example.org"', here), SMTP_PASSWORD="secret")
    finally:
        server.stop()
    (message,) = server.received
    assert message["Subject"].replace("\xa0", " ").endswith("los casos «malignant» y descarta el 99 % de los «benign»")
    assert b"?q??=" not in Path("mailed/Breast-masses-dry-run.eml").read_bytes()
    assert next(message.iter_attachments()).get_content().startswith(b"%PDF")
