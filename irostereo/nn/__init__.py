"""What the neural systems share. All but `settings` and `hub` import torch."""
