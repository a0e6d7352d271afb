"""Every sampling method of the lectures."""
