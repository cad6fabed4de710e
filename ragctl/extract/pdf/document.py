"""Pages into blocks. Only a few pages are held at a time: enough to see what they repeat."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator

from ragctl.contract.blocks import Block, Kind, unread_scan
from ragctl.extract.pdf.contents import remove_contents
from ragctl.extract.pdf.flow import Flow
from ragctl.extract.pdf.furniture import Furniture, Margins, margins_of
from ragctl.extract.pdf.page import Page, type_sizes

_NEIGHBOURS = 4  # on each side: left and right pages differ, and a chapter's first has no header
_BODY_CHARS = 600  # more than a page's headings hold


def document_blocks(pages: Iterable[Page], page_count: int) -> Iterator[Block]:
    document = _Document(page_count)
    for page in pages:
        yield Block(
            Kind.PROSE, "", page=page.number
        )  # restarts the worker's clock, even if the page is blank
        document.add(page)
        if len(document.waiting) > _NEIGHBOURS:
            yield from document.next_page()
    while document.waiting:
        yield from document.next_page()
    yield from document.flow.finish()


class _Document:
    def __init__(self, page_count: int) -> None:
        self._page_count = page_count
        self.waiting: deque[tuple[Page, Margins, Counter[float]]] = deque()
        self.flow = Flow()
        self._margins: deque[Margins] = deque(maxlen=2 * _NEIGHBOURS + 1)
        self._sizes: Counter[float] = Counter()
        self._furniture = Furniture()
        self._in_contents = False

    def add(self, page: Page) -> None:
        margins, sizes = margins_of(page), type_sizes(page.spans)
        self.waiting.append((page, margins, sizes))
        self._margins.append(margins)
        # Tables, notes and code are often set smaller than the body, and may outweigh it.
        self._sizes += type_sizes(span for span in page.spans if len(span.text) > 50 and not span.monospaced)

    def next_page(self) -> Iterator[Block]:
        page, margins, sizes = self.waiting.popleft()
        if page.spans:
            body_size = self._body_size(page, sizes)
            neighbours = [other for other in self._margins if other is not margins]
            self._furniture.remove(page, margins, neighbours, body_size)
            self._in_contents = remove_contents(page, self._page_count, continuing=self._in_contents)
            typed = sum(span.monospaced for span in page.spans) / max(len(page.spans), 1)
            page.is_typewritten = typed > 0.9 and self._sizes.total() < _BODY_CHARS
            yield from self.flow.read(page, body_size)
        if page.is_unread:
            yield from self.flow.finish()
            yield unread_scan(page.number)

    def _body_size(self, page: Page, sizes: Counter[float]) -> float:
        own, chars = sizes.most_common(1)[0]
        if page.is_recognised or self._sizes.total() < chars / 4:
            return own
        usual = self._sizes.most_common(1)[0][0]
        if self._sizes.total() < _BODY_CHARS:
            return max(usual, own)
        return max([usual, *(size for size, count in sizes.items() if count > _BODY_CHARS)])
