"""The web app and its API. It runs on a thread of its own, and asks the loop for what Home knows."""
