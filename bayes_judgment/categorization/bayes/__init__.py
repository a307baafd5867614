"""The strategies' priors, their evidence by quadrature, and the observed sessions."""
