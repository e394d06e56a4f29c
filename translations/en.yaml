# The words of the app's Configuration tab.
configuration:
  bot_users:
    name: Users that are programs
    description: The ids of users that a program such as Node-RED signs in as. What they do is not learnt as a habit.
  keep_days:
    name: Days of history to keep
    description: Older events are forgotten. Without a number, all are kept.
network:
  8099/tcp: The page and the API outside Home Assistant, for a wall tablet or another program. They need a key.
