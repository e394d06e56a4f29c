"""From what is known of a home to a list: the model file, ranking, trust and reasons."""
