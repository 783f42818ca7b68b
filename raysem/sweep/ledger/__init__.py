"""The record of what a sweep has done. The only importer of Optuna."""
