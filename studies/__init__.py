"""Measurements behind the figures in docs/evidence.md. Run each as `python -m studies.NAME`."""
