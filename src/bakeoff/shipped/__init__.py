"""The model that ships: its file, its versions, its decisions and their log."""
