"""Typed values from each document, for `extract` and for questions about many documents.

filling   a document's fields: those that were kept, and a reading for the rest
excerpts  what is read of a document
asking    what the generator says, and where the document has it
values    finds a value in a text, and types it
surveying tells a question about many documents from others
survey    answers `ask` from the fields of many documents
"""
