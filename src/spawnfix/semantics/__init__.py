"""What a program computes: its values, its calls and their order."""
