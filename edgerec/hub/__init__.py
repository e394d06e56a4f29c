"""What runs on the hub: the model file, the recommender and the daemon."""
