"""Where judges run: in a pool of processes here, or on a cluster."""
