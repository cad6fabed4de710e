"""Blocks in a form that is short to write down."""


def sketch(blocks):
    """Each block's kind and text, indented by its depth. A heading's level follows its kind."""
    return [f"{'  ' * block.depth}{block.kind}{block.level or ''} {block.text}" for block in blocks]
