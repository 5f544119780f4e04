"""The work that the candidates of one kind of model can share."""
