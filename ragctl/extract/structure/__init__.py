"""What several formats share: finding paragraphs, headings and tables."""
