"""What the tests that call the libraries from this process share. They run under `heddle run`."""

import functools
import os
from pathlib import Path

from probe import read_prototypes
from session import Session

PROTOTYPES = read_prototypes(Path(os.environ["TOOLKIT"]), "g++")
session = functools.cache(Session)
