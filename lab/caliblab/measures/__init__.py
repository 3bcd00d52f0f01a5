"""Measures: functions of the counts (tp, fp, fn, tn), their properties and their thresholds."""
