"""Figures. Nothing outside this folder depends on them, so restyling reruns only the drawing."""
