"""Investigations that are built on a whole fit."""
