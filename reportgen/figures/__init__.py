"""Results → SVG, through matplotlib."""
