"""What every layer uses: errors, types, metrics, paths, atomic writes and processes."""
