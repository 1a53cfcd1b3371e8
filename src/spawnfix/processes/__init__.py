"""What a program does with processes: its launches, what their children run, and what they lack."""
