"""Brings the text that an index stores into line with the `redact` patterns."""

from ragctl.store.sqlite.writer import Writer
from ragctl.text.guard import Guard
from ragctl.text.redaction import redacted_document


def redact_stored(writer: Writer, guard: Guard) -> None:
    """Hide what new patterns match. It reads no file, so it holds for every root."""
    if writer.redacted_for() == guard.fingerprint:
        return
    with writer.transaction():
        if writer.redacted_for():
            # What the old patterns hid may now be allowed, or be part of a longer match. Only the file can tell.
            writer.outdate_redacted_files()
        for record in writer.files() if guard.redacts else ():
            chunks = writer.chunks_of(record.path)
            if (redacted := redacted_document(guard, chunks)) != chunks:
                writer.replace_chunks(record, redacted)
                writer.note_remnants(True)
        writer.set_redacted_for(guard.fingerprint)
