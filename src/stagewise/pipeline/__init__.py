"""The step graph, its stamps and the running of jobs. Importing it loads no scikit-learn."""
