"""What every other part needs: rows, splits, digests, errors, files and pages."""
