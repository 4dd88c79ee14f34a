"""What the neural systems share. Importing anything from here imports torch."""
