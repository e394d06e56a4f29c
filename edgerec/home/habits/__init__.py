"""Counts what people do in each context, and turns the counts into a model's inputs."""
