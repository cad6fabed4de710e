"""HTML as people see it in a browser, less what belongs to the site and not to the page."""
