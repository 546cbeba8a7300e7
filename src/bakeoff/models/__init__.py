"""Model families, their shared encodings, calibration and per-row explanations."""
