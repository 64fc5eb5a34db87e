"""The calibrator file, which docs/calibrator-file.md specifies.

Its entries are spelled out here and follow no class's fields, so that a renamed field cannot
change the format.
"""

from .document import FORMAT
from .file import Contents, digest_of, read, write
