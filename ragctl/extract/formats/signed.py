"""A .p7m: a file or a mail inside its signature, which is not checked."""

import io
import re
from collections.abc import Iterator
from typing import IO

from ragctl.contract.blocks import Block
from ragctl.extract.embedded import embedded_blocks, inside, name_of
from ragctl.extract.limits import FailedError, NotADocumentError
from ragctl.extract.registry import Options, register

_MIME_HEADER = re.compile(rb"(?i)(?:content-[\w-]+|mime-version):")


# A sequence that opens with the identifier of signed or of enveloped data (RFC 5652).
@register("signed", signature=rb"\x30[\x80-\x84].{0,4}?\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07[\x02\x03]")
def read_signed(file: IO[bytes], options: Options) -> Iterator[Block]:
    from asn1crypto.cms import ContentInfo

    envelope = ContentInfo.load(file.read())
    if envelope["content_type"].native != "signed_data":
        raise FailedError("encrypted for its recipient")
    if not isinstance(content := envelope["content"]["encap_content_info"]["content"].native, bytes):
        raise NotADocumentError  # a signature or certificates alone
    name = "signed.eml" if _MIME_HEADER.match(content) else re.sub(r"(?i)\.p7m$", "", name_of(file))
    return embedded_blocks(name, io.BytesIO(content), inside(options))
