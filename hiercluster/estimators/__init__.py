"""Estimators that follow scikit-learn's protocol."""
