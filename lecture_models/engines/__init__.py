"""Samplers that need only a `pm.Model`: PyMC's own steps, and our kernels on its log density."""
