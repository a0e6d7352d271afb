"""What needs only a `pm.Model`: its samplers, its geometry, and what its graph can tell."""

from lecture_models.samplers.compiled.disk_cache import tolerate_cache_faults

tolerate_cache_faults()  # before PyTensor compiles anything
