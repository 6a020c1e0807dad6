"""Scheduled audits: a report with gates, kept in a history and sent by email."""
