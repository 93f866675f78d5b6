"""From scores to statistics, tables, figures and a page."""
