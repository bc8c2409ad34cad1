"""The one small language of terms, conditions and computed columns. Text is never executed."""
