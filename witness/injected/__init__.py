"""What is copied beside a snapshot and runs in the project's own tools: reporters, and stand-ins.

Nothing here imports witness, and the Python keeps to 3.8.
"""

import os
import sys
from pathlib import Path

FOLDER = Path(__file__).parent
PYTHON = (os.path.realpath(sys.executable), "-I", "-S")
"""What runs the scripts that need nothing of the project's."""
