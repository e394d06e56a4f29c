"""The facts from which `recommend/trust.py` judges an action: its device's class, and what it sets off."""
