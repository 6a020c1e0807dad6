"""Results → SVG, through `matplotlib.figure.Figure`."""
