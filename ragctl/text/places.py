"""Says where in its file a passage stands, when lines do not: its page, its slide, or its sheet and rows."""

from ragctl.contract.results import Citation, Hit

_WORKBOOKS = (".xls", ".xlsx", ".xlsm", ".xlsb", ".ods")
_PRESENTATIONS = (".pptx", ".pptm", ".ppsx", ".odp")


def position(source: Hit | Citation) -> str:
    if source.sheet and source.rows:
        first, last = source.rows
        return f"sheet {source.sheet}, " + (f"row {first}" if first == last else f"rows {first}-{last}")
    name = source.path.lower()
    unit = "sheet" if name.endswith(_WORKBOOKS) else "slide" if name.endswith(_PRESENTATIONS) else "page"
    return f"{unit} {source.page}" if source.page else ""
