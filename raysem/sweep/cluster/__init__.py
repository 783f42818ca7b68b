"""Running stages and trials on Ray. The only importer of Ray."""
