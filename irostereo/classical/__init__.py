"""Learners without torch, kept as plain arrays so that they save without pickle."""
