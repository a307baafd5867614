"""Lays out the sections that a fit hands over, as text, HTML or CSV. It knows no model."""
