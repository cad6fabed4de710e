"""Every import that a released manual or its scripts showed still works."""

import subprocess
import sys

SHOWN = """
from ragctl import AskRequest, Ragctl, Statement, drain, models
from ragctl.cli.app import commands
from ragctl.langchain import ChatRagctl, RagctlEmbeddings, RagctlRetriever
from ragctl.models import Model, Role
from ragctl.runtime.chat import ChatTokenizer
from ragctl.runtime.compute import Compute
from ragctl.runtime.embedder import Embedder
from ragctl.runtime.encoder import Encoder
from ragctl.runtime.generator import load_generator
from ragctl.runtime.reranker import Reranker
"""


def test_the_imports_of_the_first_release():
    done = subprocess.run([sys.executable, "-c", SHOWN], capture_output=True, text=True, check=False)
    assert (done.returncode, done.stderr) == (0, "")
