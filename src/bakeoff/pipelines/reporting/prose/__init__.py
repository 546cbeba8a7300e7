"""The sentences that people read. All come from the summary alone."""
