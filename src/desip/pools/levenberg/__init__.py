"""The Levenberg-Marquardt trainer of the DESIP paper's networks."""
