"""Spreadsheets as they are displayed: a file for each format, and the number formats that they share."""
