"""Class policy: whose work is whose, manual marks, what is final, and analysis. Nothing here touches a file."""
