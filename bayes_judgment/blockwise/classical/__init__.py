"""Every strategy fitted to every block by maximum likelihood."""
