"""The live model behind HTTP."""
