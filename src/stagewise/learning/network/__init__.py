"""A neural network for tables: its inputs, its layers, its optimiser, and the estimator that trains it."""
