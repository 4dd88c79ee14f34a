"""Fagni and Tesconi: tweet encoders, user encoders, and features that survive a shift."""
