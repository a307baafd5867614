"""Whether a fit describes the responses, and which strategies would do better."""
