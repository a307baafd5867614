"""An import path that the manual of version 0.1.0 named."""
