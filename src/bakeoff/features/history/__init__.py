"""Features from logs: what each row's lines showed before its decision date."""
