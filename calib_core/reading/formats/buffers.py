"""Hand bytes to Arrow's threaded readers."""

import pyarrow as pa

MAX_COPIED = 64 << 20  # after a larger read, other work follows for long enough


def arrow_input(content: bytes) -> pa.BufferReader:
    """Read from a copy: a thread that lets go of Python's bytes as it exits aborts the process."""
    if len(content) > MAX_COPIED:
        return pa.BufferReader(content)
    copy = pa.allocate_buffer(len(content))
    pa.FixedSizeBufferWriter(copy).write(content)
    return pa.BufferReader(copy)
