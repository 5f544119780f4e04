"""How each kind of model is fitted and read, and what its candidates share."""
