"""One folder per stage. Stages never import one another; they meet in the catalog."""
