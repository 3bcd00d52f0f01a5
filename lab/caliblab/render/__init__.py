"""Reports as SVG figures, HTML and text. No statistics."""
