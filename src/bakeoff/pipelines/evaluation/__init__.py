"""Test the frozen finalists once, explain them, and ship the champion."""
