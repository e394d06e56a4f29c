"""What is learnt for routines and reminders."""
